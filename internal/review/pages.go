package review

import (
	"cmp"
	"path"

	"github.com/waybill-dev/waybill/evidence"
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
	return wording.Split(unixText(e), 1)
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
