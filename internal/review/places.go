package review

import (
	"cmp"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/redact"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
)

// Relocate edits every place that a review names, for a tree that stands for something else. It leaves the findings to Conclude.
func Relocate(report *evidence.Review, move func(*evidence.Location)) {
	// Lists are copied first, as several facts can share one.
	locations := func(list *[]evidence.Location) {
		*list = slices.Clone(*list)
		for _, at := range pointers(*list) {
			move(at)
		}
	}
	paths := func(list ...*string) {
		for _, path := range list {
			if at := (evidence.Location{Path: *path}); at.Path != "" {
				move(&at)
				*path = at.Path
			}
		}
	}
	for _, c := range pointers(report.Changes) {
		c.Files, c.Details = slices.Clone(c.Files), slices.Clone(c.Details)
		move(&c.At)
		paths(append(pointers(c.Files), &c.Script)...)
		for _, detail := range pointers(c.Details) {
			move(&detail.At)
		}
		if c.Capability == nil {
			continue
		}
		move(&c.Capability.At)
		locations(&c.Capability.Via)
		if flow := c.Capability.Flow; flow != nil {
			move(&flow.From.At)
			move(&flow.To.At)
			locations(&flow.Via)
		}
	}
	for _, f := range pointers(report.Files) {
		paths(&f.Path, &f.RenamedFrom, &f.RenamedTo)
	}
	for _, g := range pointers(report.Gaps) {
		g.Files = slices.Clone(g.Files)
		move(&g.At)
		paths(pointers(g.Files)...)
	}
	for _, w := range pointers(report.Warnings) {
		move(&w.At)
	}
	for _, release := range pointers(report.Changelog) {
		move(&release.At)
	}
}

// quoteChains gives each gain the source line of every step that leads to it.
func (c *comparison) quoteChains() {
	lines, quoted := map[string][]string{}, map[evidence.Location]string{}
	for _, change := range pointers(c.report.Changes) {
		if change.Capability == nil || change.Change != evidence.Added || change.Aside == evidence.NotLoaded || change.Aside == evidence.Routine {
			continue
		}
		for _, at := range change.Capability.Via {
			if lines[at.Path] == nil {
				lines[at.Path] = maskableLines(c.after.Snapshot.File(at.Path))
			}
			if _, known := quoted[at]; !known && 0 < at.Line && at.Line <= len(lines[at.Path]) {
				quoted[at] = quoteAround(redact.MaskKnown(lines[at.Path][at.Line-1], c.secrets[at.Path]), at.Column)
			}
			change.Quotes = append(change.Quotes, quoted[at])
		}
	}
}

// quoteAround masks a line, and keeps of a long one the part at a column.
func quoteAround(line string, column int) string {
	start := min(max(column-1, 0), len(line))
	return strings.TrimSpace(abridge(line, []span{{start, min(start+aroundChange, len(line))}}, longestQuote/2))
}

func maskableLines(e *snapshot.Entry) []string {
	whole := string(unixText(e))
	lines, continued := strings.Split(whole, "\n"), redact.MaskContinued(whole)
	for i, line := range lines {
		lines[i] = cmp.Or(continued[line], line)
	}
	return lines
}
