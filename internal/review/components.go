package review

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/reason"
	"github.com/waybill-dev/waybill/internal/base/redact"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/host"
	"github.com/waybill-dev/waybill/internal/inspect"
)

// compareComponent returns a component's changes, one for each rank at which it changed.
func (c *comparison) compareComponent(p componentPair, before, after *inspect.Package) []evidence.Change {
	switch {
	case p.before == nil:
		change := c.describe(p.after, evidence.After, oneSided(evidence.Added, p.after, before))
		c.introduce(&change, p.after)
		return []evidence.Change{change}
	case p.after == nil:
		return []evidence.Change{c.describe(p.before, evidence.Before, oneSided(evidence.Removed, p.before, after))}
	case isUnread(p.before) || isUnread(p.after):
		if c.changed[p.after.At.Path] == nil {
			return nil
		}
		change := c.describe(p.after, evidence.After, evidence.UnknownDelta)
		change.When = change.When.Max(p.before.When)
		return []evidence.Change{change}
	}

	byRank := map[evidence.When]*evidence.Change{}
	at := func(when evidence.When, field string) *evidence.Change {
		if byRank[when] == nil {
			change := c.describe(p.after, evidence.After, evidence.Modified)
			change.When = when
			byRank[when] = &change
		}
		byRank[when].Fields = inspect.Union(byRank[when].Fields, []string{field})
		return byRank[when]
	}
	rank := p.before.When.Max(p.after.When)
	// Text takes effect when the model reads it, unless the host applies it unasked.
	proseRank := rank.Min(evidence.Instructed)
	if p.after.Text != nil && rank.AtLeast(evidence.Automatic) {
		proseRank = rank
	}

	if p.before.Loads != p.after.Loads {
		change := at(rank, "loads")
		change.Details = append(change.Details, evidence.FieldChange{
			Field: "loads", Change: evidence.Modified, At: p.after.At, Before: string(p.before.Loads), After: string(p.after.Loads),
		})
	}
	if p.before.Name != p.after.Name && (p.after.Kind == "hook" || p.before.Field("name").Meaning == p.after.Field("name").Meaning) {
		field := map[bool]string{true: "event", false: "name"}[p.after.Kind == "hook"]
		change := at(rank, field)
		change.Details = append(change.Details, evidence.FieldChange{Field: field, Change: evidence.Modified, At: p.after.At, Before: p.before.Name, After: p.after.Name})
	}
	for _, f := range match(pointers(p.before.Fields), pointers(p.after.Fields), func(f *host.Field) string { return "=" + f.Name }) {
		if detail, prose, differs := c.compareField(f); differs && !(p.after.Text != nil && isVersionBump(f)) {
			when := rank
			if prose {
				when = proseRank
			}
			detail.FollowsRename = c.followsRename(f, p, after.Root)
			change := at(when, detail.Field)
			detail.Slight = p.after.Kind == "hook" && isCosmetic(detail.Field) || isLabel(*change) || !prose && isRespelledField(f)
			change.Details = append(change.Details, detail)
		}
	}
	if !bytes.Equal(body(p.before), body(p.after)) {
		at(proseRank, "instructions")
	}
	reached := c.changedFiles(p)
	var said evidence.When
	for when, change := range byRank {
		if slices.ContainsFunc(change.Fields, func(field string) bool { return !granting(field) }) {
			said = said.Max(when)
		}
	}
	for _, when := range reached {
		said = said.Max(when)
	}
	c.fetchedBefore.addReached(reached, p.before, said)
	c.fetchedAfter.addReached(reached, p.after, said)
	for _, path := range slices.Sorted(maps.Keys(reached)) {
		change := at(reached[path], "files")
		change.Files = append(change.Files, path)
	}

	var changes []evidence.Change
	for _, when := range evidence.Ranks() {
		if change := byRank[when]; change != nil {
			if len(change.Details) == 0 && len(change.Files) > 0 {
				change.Class = evidence.Resolved
			}
			if p.after.Kind == "hook" && when.AtLeast(evidence.Automatic) && p.before.Loads == p.after.Loads {
				c.compareAnswers(change, p)
			}
			changes = append(changes, *change)
		}
	}
	return changes
}

func (c *comparison) describe(component *inspect.Component, side evidence.Side, delta evidence.Delta) evidence.Change {
	public := component.Report(c.excerpts)
	if component.Text != nil && public.Excerpt == "" && delta == evidence.Added {
		public.Excerpt = inspect.Excerpt(component.Field("description").Shown, c.excerpts)
	}
	return evidence.Change{
		Change: delta, Kind: public.Kind, Name: public.Name, Hosts: []string{public.Host}, When: public.When, Class: public.Class,
		At: public.At, Side: side, Components: []string{public.ID}, Reason: public.Reason, Matcher: public.Matcher, Excerpt: public.Excerpt,
	}
}

// oneSided returns delta, unless the other side could not read the place where the component would be.
func oneSided(delta evidence.Delta, component *inspect.Component, other *inspect.Package) evidence.Delta {
	for _, gap := range other.Gaps {
		switch reason.Code(gap.Code) {
		case reason.DeclarationNotRead, reason.DocumentTooComplex, reason.FileUnreadable, reason.FileChanged, reason.LinkOutsideRoot:
			if path := component.At.Path; path == gap.At.Path || strings.HasPrefix(path, gap.At.Path+"/") {
				return evidence.UnknownDelta
			}
		}
	}
	return delta
}

// isUnread reports whether a component's own file could not be read.
func isUnread(c *inspect.Component) bool {
	return c.Reason == string(reason.DeclarationNotRead) && c.Text == nil && c.Declaration == nil
}

func pointers[T any](items []T) []*T {
	result := make([]*T, len(items))
	for i := range items {
		result[i] = &items[i]
	}
	return result
}

func (c *comparison) compareField(f pair[host.Field]) (detail evidence.FieldChange, prose, differs bool) {
	show := func(field *host.Field) string {
		if !c.excerpts || field == nil {
			return ""
		}
		// The field of a lone value has no telling name, but its key may.
		return redact.MaskValue(path.Base(field.At.Pointer), redact.MaskValue(field.Name, redact.MaskKnown(field.Shown, c.secrets[field.At.Path])))
	}
	detail = evidence.FieldChange{Change: evidence.Modified}
	field := f.after
	switch {
	case f.before == nil:
		detail.Change = evidence.Added
	case f.after == nil:
		detail.Change, field = evidence.Removed, f.before
	case f.before.Meaning == f.after.Meaning:
		return detail, false, false
	}
	detail.Field, detail.At = field.Name, field.At
	detail.Before, detail.After = c.quotePair(show(f.before), show(f.after))
	return detail, field.Prose, true
}

// followsRename reports whether a field differs only in the paths of the renamed files that its component reaches.
func (c *comparison) followsRename(f pair[host.Field], p componentPair, root string) bool {
	if f.before == nil || f.after == nil {
		return false
	}
	var renames []string
	for _, name := range slices.Sorted(maps.Keys(p.after.Files)) {
		if file := c.changed[name]; file != nil && p.before.Files[file.RenamedFrom] != "" {
			renames = append(renames, "/"+strings.TrimPrefix(file.RenamedFrom, root+"/"), "/"+strings.TrimPrefix(name, root+"/"))
		}
	}
	return len(renames) > 0 && strings.NewReplacer(renames...).Replace(f.before.Meaning) == f.after.Meaning
}

// isVersionBump reports whether a field of a page is its own version number on both sides.
func isVersionBump(f pair[host.Field]) bool {
	return f.before != nil && f.after != nil && (f.after.Name == "version" || f.after.Name == "metadata.version") && isVersion(f.before.Shown) && isVersion(f.after.Shown)
}

func body(c *inspect.Component) []byte {
	if c.Text == nil {
		return nil
	}
	return bytes.TrimSpace(c.Text.Body)
}

// changedFiles returns the changed files that a component reaches on either side, with their ranks.
func (c *comparison) changedFiles(p componentPair) map[string]evidence.When {
	reached := map[string]evidence.When{}
	for _, side := range []*inspect.Component{p.before, p.after} {
		for path, when := range side.Files {
			file := c.changed[path]
			// A page's own file is compared by meaning, and neither modes nor line endings matter to a reader.
			isOwn := side.Text != nil && len(side.Reads) > 0 && path == side.Reads[0]
			if file == nil || isOwn || inspect.IsMarkdown(path) && file.Change == evidence.Modified && !changesText(file) {
				continue
			}
			// A rename counts once, under its new name, and not at all if the file only went along with its page.
			if file.RenamedTo != "" && p.after.Files[file.RenamedTo].AtLeast(when) || wentAlong(file, p) {
				continue
			}
			reached[path] = reached[path].Max(when)
		}
	}
	return reached
}

func wentAlong(file *evidence.FileChange, p componentPair) bool {
	from, to := snapshot.Dir(p.before.At.Path)+"/", snapshot.Dir(p.after.At.Path)+"/"
	rest, isBelow := strings.CutPrefix(file.Path, to)
	return isBelow && file.RenamedFrom == from+rest && len(file.Aspects) == 0 && p.before.Files[file.RenamedFrom].AtLeast(p.after.Files[file.Path])
}

func changesText(file *evidence.FileChange) bool {
	return slices.ContainsFunc(file.Aspects, func(aspect string) bool { return aspect != aspectMode && aspect != aspectLineEndings })
}

// mergeHosts makes one change of those that several hosts see alike.
func mergeHosts(changes []evidence.Change) []evidence.Change {
	var merged []evidence.Change
	candidates := map[string][]int{}
	for _, change := range changes {
		values := make([]string, len(change.Details))
		for i, detail := range change.Details {
			values[i] = string(detail.Change)
		}
		key := fmt.Sprint(change.Change, change.Kind, "\x00", change.Name, change.When, change.At, change.Fields, values, change.Files, change.Reason, change.Narrows, change.Loosens)
		i := slices.IndexFunc(candidates[key], func(i int) bool { return !slices.Contains(merged[i].Hosts, change.Hosts[0]) })
		if i < 0 {
			candidates[key], merged = append(candidates[key], len(merged)), append(merged, change)
			continue
		}
		twin := &merged[candidates[key][i]]
		twin.Hosts, twin.Components = append(twin.Hosts, change.Hosts...), append(twin.Components, change.Components...)
	}
	return merged
}

// promotedFiles reports files that were shipped before and that something now runs or reads sooner.
func (c *comparison) promotedFiles(after *inspect.Package) []evidence.Change {
	byPath := map[string]*evidence.Change{}
	for _, component := range after.Components {
		for path, when := range component.Files {
			// What a fetched package brings is told by its effects.
			if c.after.Snapshot.Get(path).IsFetched() {
				continue
			}
			was := c.before.Rank(path)
			if was.AtLeast(when) || when != c.after.Rank(path) || c.before.Snapshot.Get(path) == nil || slices.Contains(component.Reads, path) {
				continue
			}
			if byPath[path] == nil {
				at := host.FileStart(path)
				byPath[path] = &evidence.Change{
					Change: evidence.Modified, Kind: "file", Name: path, When: when, Class: evidence.Resolved, At: at, Side: evidence.After,
					Fields:  []string{"when"},
					Details: []evidence.FieldChange{{Field: "when", Change: evidence.Modified, At: at, Before: string(was), After: string(when)}},
				}
			}
			change := byPath[path]
			change.Hosts, change.Components = inspect.Union(change.Hosts, []string{component.Host}), append(change.Components, component.ID)
		}
	}
	var changes []evidence.Change
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		changes = append(changes, *byPath[path])
	}
	return changes
}
