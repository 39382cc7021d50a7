package review

import (
	"cmp"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/redact"
	"github.com/waybill-dev/waybill/internal/code"
	"github.com/waybill-dev/waybill/internal/inspect"
	"github.com/waybill-dev/waybill/internal/review/logic"
)

// mostOrigins bounds the findings whose line is quoted.
const mostOrigins = 40

// quoteOrigins adds to the first gain of each finding the line of the script or the page that brings it.
func (c *comparison) quoteOrigins() {
	for _, f := range c.report.Findings[:min(len(c.report.Findings), mostOrigins)] {
		if len(f.Changes) == 0 {
			continue
		}
		change := &c.report.Changes[f.Changes[0]]
		at, e := change.At, c.after.Snapshot.Get(change.At.Path)
		if change.Capability == nil || change.Change != evidence.Added || change.Capability.Kind == evidence.Grant ||
			e == nil || e.Size > largestQuoted || looksGenerated(e) || !code.IsCode(e) && !inspect.IsMarkdown(at.Path) {
			continue
		}
		whole := redact.MaskKnown(strings.Join(maskableLines(e), "\n"), c.secrets[at.Path])
		lines := strings.Split(whole, "\n")
		if at.Line < 1 || at.Line > len(lines) || strings.Contains(strings.Join(lines, ""), "PRIVATE KEY-----") {
			continue
		}
		line := lines[at.Line-1]
		// The first line stands for a place that is not known.
		if at.Line == 1 && !strings.Contains(line, cmp.Or(change.Capability.Target, "\n")) {
			continue
		}
		if strings.HasSuffix(line, "(") && at.Line < len(lines) {
			line += strings.TrimSpace(lines[at.Line])
		}
		change.Origin = &evidence.Origin{Text: quoteAround(line, at.Column)}
		if code.IsCode(e) {
			function, comment := logic.Around(at.Path, whole, at.Line, change.Capability.Target)
			change.Origin.Function, change.Origin.Comment = inspect.Excerpt(function, true), inspect.Excerpt(comment, true)
		}
	}
}
