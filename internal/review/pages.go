package review

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/document"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/host"
	"github.com/waybill-dev/waybill/internal/inspect"
	"github.com/waybill-dev/waybill/internal/review/wording"
)

// pagesOf returns the files that a model is given to read, each with the text that a host takes from it, or nil for all of it.
func pagesOf(inv *inspect.Inventory) map[string]*host.Text {
	pages := map[string]*host.Text{}
	for _, pkg := range inv.Packages {
		for _, c := range pkg.Components {
			// What an installer's program reads, such as a README, does not reach a model.
			if c.Kind == "bin" || c.Kind == "lifecycle-script" {
				continue
			}
			for file := range c.Files {
				if _, known := pages[file]; !known && inspect.IsMarkdown(file) && (c.Text != nil || path.Base(file) != "README.md" && !isChangelog(file)) {
					pages[file] = nil
				}
			}
			if c.Text != nil && c.At.Pointer == "" {
				pages[inv.Snapshot.Resolve(c.At.Path).Path] = c.Text
			}
		}
	}
	return pages
}

func unitsOf(e *snapshot.Entry, declared *host.Text) []wording.Unit {
	if declared != nil {
		return wording.Split(declared.Body, declared.At.Line)
	}
	data, _ := text(e)
	data, _ = document.Decode(data)
	return wording.Split(document.UnixLines(data), 1)
}

// compareWording says of each changed page how it reads differently.
func (c *comparison) compareWording() {
	old, current := pagesOf(c.before), pagesOf(c.after)
	var files []*evidence.FileChange
	var pages []wording.Page
	for _, file := range pointers(c.report.Files) {
		from := cmp.Or(file.RenamedFrom, file.Path)
		was, wasPage := old[from]
		is, isPage := current[file.Path]
		before, after := c.before.Snapshot.Get(from), c.after.Snapshot.Get(file.Path)
		_, oldIsText := text(before)
		_, currentIsText := text(after)
		if (wasPage || isPage) && oldIsText && currentIsText && file.RenamedTo == "" && file.Change != evidence.UnknownDelta {
			files, pages = append(files, file), append(pages, wording.Page{Before: unitsOf(before, was), After: unitsOf(after, is)})
		}
	}
	for i, words := range wording.Compare(pages) {
		for _, edit := range pointers(words.Edits) {
			edit.Before, edit.After = c.quotePair(edit.Before, edit.After)
			edit.Section = inspect.Excerpt(edit.Section, c.excerpts)
		}
		files[i].Wording = words
	}
}

var (
	changelogName = regexp.MustCompile(`(?i)^(change[-_]?log|changes|history|news|release[-_]?notes|releases)(\.md|\.markdown|\.txt)?$`)
	versionNumber = regexp.MustCompile(`\d+(?:\.\d+)+`)
)

// quoteChangelog adds the entries of a package's changelog for the versions after the old one, up to the new.
func (c *comparison) quoteChangelog(before, after *inspect.Package) {
	const mostReleases, mostNotes = 20, 12
	i := slices.IndexFunc(c.changelogs, func(file string) bool { return snapshot.Dir(file) == after.Root })
	if i < 0 && after == c.after.Main() {
		i = slices.IndexFunc(c.changelogs, func(file string) bool { return snapshot.Dir(file) == "." })
	}
	if i < 0 {
		return
	}
	file := c.changelogs[i]
	c.changelogs = slices.Delete(c.changelogs, i, i+1)
	known := map[string]bool{}
	for _, unit := range unitsOf(c.before.Snapshot.Get(file), nil) {
		known[releaseOf(unit)] = true
	}
	isBetween := func(version string) bool {
		if from, to := numbers(before.Version), numbers(after.Version); from != nil && slices.Compare(from, to) < 0 {
			return slices.Compare(from, numbers(version)) < 0 && slices.Compare(numbers(version), to) <= 0
		}
		return !known[version]
	}
	var releases []evidence.Release
	level, isOpen := 0, false
	for _, unit := range unitsOf(c.after.Snapshot.Get(file), nil) {
		switch version := releaseOf(unit); {
		case version != "" && (level == 0 || unit.Level <= level+1 && unit.Level <= 2 || unit.Level <= level):
			if level, isOpen = unit.Level, isBetween(version) && len(releases) < mostReleases; isOpen {
				releases = append(releases, evidence.Release{Package: after.Name, Version: version, Class: evidence.Declared, At: evidence.Location{Path: file, Line: unit.Line}})
			}
		case isOpen && c.excerpts && unit.Opens && unit.Level == 0:
			if last := &releases[len(releases)-1]; len(last.Notes) < mostNotes {
				last.Notes = append(last.Notes, inspect.Excerpt(markdownLink.ReplaceAllString(unit.Text, "$1"), true))
			}
		}
	}
	c.report.Changelog = append(c.report.Changelog, releases...)
}

var markdownLink = regexp.MustCompile(`\[([^\]]*)\]\([^)]*\)`)

func isChangelog(file string) bool { return changelogName.MatchString(path.Base(file)) }

// releaseOf returns the version that a heading announces, or "".
func releaseOf(unit wording.Unit) string {
	if unit.Level == 0 {
		return ""
	}
	if strings.Contains(strings.ToLower(unit.Text), "unreleased") {
		return "unreleased"
	}
	return versionNumber.FindString(unit.Text)
}

func numbers(version string) (parts []int) {
	for part := range strings.FieldsFuncSeq(versionNumber.FindString(version), func(r rune) bool { return r == '.' }) {
		n, _ := strconv.Atoi(part)
		parts = append(parts, n)
	}
	return parts
}
