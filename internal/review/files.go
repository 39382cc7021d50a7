package review

import (
	"bytes"
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/document"
	"github.com/waybill-dev/waybill/internal/base/parallel"
	"github.com/waybill-dev/waybill/internal/base/redact"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/binary"
	"github.com/waybill-dev/waybill/internal/host"
	"github.com/waybill-dev/waybill/internal/inspect"
)

// What can differ in a modified file.
const (
	aspectContent     = "content"
	aspectLineEndings = "line-endings"
	aspectMode        = "mode"
	aspectType        = "type"
	aspectTarget      = "target"
)

// Files returns the files that differ between two snapshots, sorted by path, all at the lowest rank.
func Files(before, after *snapshot.Snapshot) []evidence.FileChange {
	changes := []evidence.FileChange{}
	for _, e := range after.Entries() {
		if change, differs := compareEntries(before.Get(e.Path), e); differs {
			changes = append(changes, change)
		}
	}
	for _, e := range before.Entries() {
		if after.Get(e.Path) == nil {
			change, _ := compareEntries(e, nil)
			changes = append(changes, change)
		}
	}
	for i, change := range changes {
		// A file under a folder that could not be listed may well be there.
		if change.Change == evidence.Added && underUnread(before, change.Path) || change.Change == evidence.Removed && underUnread(after, change.Path) {
			changes[i].Change = evidence.UnknownDelta
		}
	}
	slices.SortFunc(changes, func(a, b evidence.FileChange) int { return strings.Compare(a.Path, b.Path) })
	linkRenames(changes, before, after)
	return changes
}

func underUnread(snap *snapshot.Snapshot, p string) bool {
	found := snap.Resolve(p)
	return found.Outcome == snapshot.Hidden && found.Entry != nil && len(found.Links) == 0
}

func compareEntries(before, after *snapshot.Entry) (change evidence.FileChange, differs bool) {
	e := cmp.Or(after, before)
	change = evidence.FileChange{Path: e.Path, Change: evidence.Modified, When: evidence.Unreferenced}
	change.Withheld = e.State == snapshot.Secret || e.State == snapshot.Withheld
	switch {
	case before == nil:
		change.Change = evidence.Added
	case after == nil:
		change.Change = evidence.Removed
	default:
		aspect, known := compareContent(before, after)
		if aspect != "" {
			change.Aspects = append(change.Aspects, aspect)
		}
		if before.Type == after.Type && before.Executable() != after.Executable() {
			change.Aspects, change.ModeBefore, change.ModeAfter = append(change.Aspects, aspectMode), before.Mode(), after.Mode()
		}
		if len(change.Aspects) == 0 {
			change.Change = evidence.UnknownDelta
			return change, !known
		}
	}
	return change, true
}

// compareContent says how two entries' content differs, and whether that can be known.
func compareContent(before, after *snapshot.Entry) (aspect string, known bool) {
	unreadable := func(e *snapshot.Entry) bool { return e.State == snapshot.Unreadable || e.State == snapshot.Changed }
	switch {
	case unreadable(before) || unreadable(after):
		return "", false
	case before.Type != after.Type:
		return aspectType, true
	case before.Target != after.Target:
		return aspectTarget, true
	case before.Type == snapshot.Submodule:
		return "", true
	case !before.Hashed() || !after.Hashed():
		if before.Size != after.Size {
			return aspectContent, true
		}
		return "", false
	case before.Sum == after.Sum:
		return "", true
	}
	old, oldIsText := text(before)
	current, currentIsText := text(after)
	if oldIsText && currentIsText && bytes.Equal(document.UnixLines(old), document.UnixLines(current)) {
		return aspectLineEndings, true
	}
	return aspectContent, true
}

// text returns the content of a text file. An absent file counts as an empty one.
func text(e *snapshot.Entry) ([]byte, bool) {
	if e == nil {
		return nil, true
	}
	if e.Binary {
		return nil, false
	}
	data, err := e.Bytes()
	return data, err == nil
}

// unixText returns a file's text decoded and with Unix line endings, or nothing if it has none.
func unixText(e *snapshot.Entry) []byte {
	data, _ := text(e)
	data, _ = document.Decode(data)
	return document.UnixLines(data)
}

// compareFiles lists the changed files with their ranks.
func (c *comparison) compareFiles() {
	files := slices.DeleteFunc(Files(c.before.Snapshot, c.after.Snapshot), func(f evidence.FileChange) bool {
		return !c.before.InScope(f.Path) && !c.after.InScope(f.Path)
	})
	c.report.Files = files
	for _, pkg := range slices.Concat(c.before.Packages, c.after.Packages) {
		for _, component := range pkg.Components {
			c.declaring[component.At.Path] = true
		}
	}
	for _, file := range pointers(files) {
		if file.Change == evidence.Modified && slices.Equal(file.Aspects, []string{aspectContent}) {
			file.VersionOnly = onlyVersionDiffers(c.before.Snapshot.Get(file.Path), c.after.Snapshot.Get(file.Path))
			file.Respelled = path.Ext(file.Path) == ".json" && isRespelledFile(c.before.Snapshot.Get(file.Path), c.after.Snapshot.Get(file.Path))
		}
		if !file.VersionOnly {
			c.changed[file.Path] = file
		}
		if isChangelog(file.Path) {
			c.changelogs = append(c.changelogs, file.Path)
		}
		file.Generated = looksGenerated(cmp.Or(c.after.Snapshot.Get(file.Path), c.before.Snapshot.Get(file.Path)))
		was, now := c.before.Rank(file.Path), c.after.Rank(file.Path)
		if file.When = was.Max(now); file.Change == evidence.Modified && was != now {
			file.When, file.WhenBefore = now, was
		}
		file.Documentation = was.Max(now) == evidence.Unreferenced && !c.declaring[file.Path] && looksLikeDocumentation(file.Path)
	}
}

// describeFiles says what the changed executables are, and adds the lines of other files where they are wanted.
func (c *comparison) describeFiles(ctx context.Context, patch bool) error {
	return parallel.Each(ctx, pointers(c.report.Files), func(_ int, file *evidence.FileChange) {
		file.NativeBefore, file.Native = binary.Describe(ctx, c.before.Snapshot.Get(file.Path)), binary.Describe(ctx, c.after.Snapshot.Get(file.Path))
		if patch || file.When != evidence.Unreferenced || c.declaring[file.Path] {
			before, after := c.before.Snapshot.Get(cmp.Or(file.RenamedFrom, file.Path)), c.after.Snapshot.Get(file.Path)
			if addLines(file, before, after, patch); c.excerpts {
				addEdit(file, before, after)
			}
			file.Patch = redact.MaskKnown(file.Patch, slices.Concat(c.secrets[file.Path], c.secrets[file.RenamedFrom]))
		}
	})
}

func looksLikeDocumentation(p string) bool {
	name := strings.ToUpper(path.Base(p))
	if host.IsSkillFile(p) || slices.Contains([]string{"AGENTS.MD", "CLAUDE.MD", "GEMINI.MD", "REQUIREMENTS.TXT"}, name) || strings.Contains("/"+p, "/rules/") {
		return false
	}
	return inspect.IsMarkdown(p) || slices.Contains([]string{"LICENSE", "LICENCE", "NOTICE", "README", "CHANGELOG", "AUTHORS"}, name) ||
		slices.Contains([]string{".TXT", ".RST", ".ADOC", ".PNG", ".JPG", ".JPEG", ".GIF", ".WEBP", ".SVG", ".ICO", ".PDF", ".MP4"}, path.Ext(name))
}

var isGeneratedName = regexp.MustCompile(`\.(min|bundle)\.|\.(map|lock|d\.[cm]?ts)$|-lock\.(json|yaml)$|^npm-shrinkwrap`).MatchString

func looksGenerated(e *snapshot.Entry) bool {
	const large, longLine, huge = 20_000, 200, 500_000
	if isGeneratedName(path.Base(e.Path)) || host.InDependencies(e.Path) {
		return true
	}
	if e.Size < large || inspect.IsMarkdown(e.Path) {
		return false
	}
	data, _ := text(e)
	return len(data) > huge || len(data) > longLine*lineTotal(data)
}
