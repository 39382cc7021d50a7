package review

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/host"
)

// mostRenamePairs and mostRenameBytes bound the search for files that have both another name and other lines.
const mostRenamePairs, mostRenameBytes = 400, 200_000

// linkRenames links each removed file to an added one with the same bytes, or else with most of its lines and the same name or folder.
func linkRenames(changes []evidence.FileChange, before, after *snapshot.Snapshot) {
	var removed, added []*evidence.FileChange
	entries := map[*evidence.FileChange]*snapshot.Entry{}
	for _, change := range pointers(changes) {
		e := cmp.Or(after.Get(change.Path), before.Get(change.Path))
		// A link between a secret and a file that has a hash would give the secret's away.
		if !e.Hashed() || e.Size == 0 || change.Withheld {
			continue
		}
		switch entries[change] = e; change.Change {
		case evidence.Added:
			added = append(added, change)
		case evidence.Removed:
			removed = append(removed, change)
		}
	}
	content := func(f *evidence.FileChange) string { return string(entries[f].Type) + string(entries[f].Sum[:]) }
	name := func(f *evidence.FileChange) string { return withoutVersions(path.Base(f.Path)) }
	inFolder := func(f *evidence.FileChange) string { return path.Base(path.Dir(f.Path)) + "/" + name(f) }
	link := func(was, is *evidence.FileChange) {
		was.RenamedTo, is.RenamedFrom = is.Path, was.Path
		difference, _ := compareEntries(entries[was], entries[is])
		is.Aspects, is.ModeBefore, is.ModeAfter = difference.Aspects, difference.ModeBefore, difference.ModeAfter
	}
	for _, p := range match(removed, added, func(f *evidence.FileChange) string { return content(f) + name(f) }, content, inFolder, name) {
		if p.before == nil || p.after == nil {
			continue
		}
		old, current := entries[p.before], entries[p.after]
		isSameSkill := host.IsSkillFile(current.Path) && inFolder(p.before) == inFolder(p.after)
		if content(p.before) == content(p.after) || isSameSkill || sharesMostLines(old, current) {
			link(p.before, p.after)
		}
	}
	removed = slices.DeleteFunc(removed, func(f *evidence.FileChange) bool { return f.RenamedTo != "" })
	added = slices.DeleteFunc(added, func(f *evidence.FileChange) bool { return f.RenamedFrom != "" })
	if len(removed)*len(added) > mostRenamePairs {
		return
	}
	for _, is := range added {
		for _, was := range removed {
			isBeside := path.Dir(was.Path) == path.Dir(is.Path) && path.Ext(was.Path) == path.Ext(is.Path) || stem(was.Path) == stem(is.Path)
			if isBeside && was.RenamedTo == "" && is.RenamedFrom == "" && entries[was].Size+entries[is].Size < mostRenameBytes && sharesMostLines(entries[was], entries[is]) {
				link(was, is)
			}
		}
	}
}

func stem(file string) string { return strings.TrimSuffix(file, path.Ext(file)) }

func sharesMostLines(a, b *snapshot.Entry) bool {
	old, oldIsText := text(a)
	current, currentIsText := text(b)
	if !oldIsText || !currentIsText {
		return false
	}
	lines := map[string]int{}
	for line := range bytes.Lines(old) {
		lines[string(bytes.TrimSpace(line))]++
	}
	shared := 0
	for line := range bytes.Lines(current) {
		if key := string(bytes.TrimSpace(line)); lines[key] > 0 {
			lines[key]--
			shared += len(line)
		}
	}
	// A file that only gains or loses its extension may change more.
	if a.Path == stem(b.Path) || b.Path == stem(a.Path) {
		shared *= 2
	}
	return 2*shared >= max(len(old), len(current))
}
