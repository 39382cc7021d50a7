package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/redact"
)

// mostFiles is how many files of one finding are named before the rest is counted.
const mostFiles = 3

func integrityWord(it evidence.Installed) string {
	if it.Accepted {
		return "accepted"
	}
	return strings.ReplaceAll(it.Integrity, "-", " ")
}

func updateWord(it evidence.Installed) string {
	if word := holdWord(it); word != "" {
		return word
	} else if it.Freshness != "unknown" {
		return it.Freshness
	}
	return map[string]string{"skipped-unmanaged": "unmanaged", "skipped-unsupported-source": "skipped", "failed": "check failed", "not-checked": "not checked", "not-applicable": "-"}[it.Update]
}

func drifted(it evidence.Installed) bool { return it.Integrity == "differs" && !it.Accepted }

func behindOrUnsure(it evidence.Installed) bool {
	return it.Update == "failed" || it.Freshness == "stale" || it.Freshness == "floating" || it.Freshness == "pinned" && it.Hold == nil
}

// urgency is lowest for what most needs mending.
func urgency(it evidence.Installed) int {
	return slices.Index([]bool{it.Activation == "will-not-load" || lostHold(it), drifted(it), it.Freshness == "stale", needsAttention(it), true}, true)
}

func needsAttention(it evidence.Installed) bool {
	return drifted(it) || behindOrUnsure(it) || lostHold(it) ||
		it.Activation == "will-not-load" || it.Activation == "shadowed" && !strings.HasSuffix(it.ActivationReason, "identical") || it.Activation == "enabled" && it.ActivationReason != "" ||
		it.Integrity == "unknown" && len(it.Differences) > 0
}

// Diagnosis writes the installs that have a finding, the worst first and each with the command that mends it, and counts the rest.
func (p *Page) Diagnosis(report *evidence.Diagnosis) {
	installs := slices.Clone(report.Installs)
	slices.SortStableFunc(installs, func(a, b evidence.Installed) int { return urgency(a) - urgency(b) })
	shown := len(filtered(installs, needsAttention))
	if p.Style.All || !slices.ContainsFunc(installs, func(it evidence.Installed) bool { return it.Name != installs[0].Name }) {
		shown = len(installs)
	}
	if len(installs) == 0 {
		p.Line(Normal, "Nothing is installed here.")
	} else if shown > 0 {
		p.installTable(installs[:shown])
	}
	for _, it := range installs[:shown] {
		if rows := p.installFindings(it); len(rows) > 0 && (p.Style.All || needsAttention(it)) {
			p.Blank()
			p.Add(Row{Text: it.Name, Tone: Heading, Place: it.Path})
			p.Add(rows...)
		}
	}
	p.foldedInstalls(installs[shown:])
	p.leftovers(report.Leftovers)
	p.Blank()
	if len(report.Installs) > 0 {
		p.Line(Normal, "%s: %d with drift, %d that will not load, %s.", Count(len(report.Installs), "install"), len(filtered(report.Installs, drifted)),
			len(filtered(report.Installs, func(it evidence.Installed) bool { return it.Activation == "will-not-load" })), Count(report.KnownUpdates, "known update"))
		p.besideHolds(report.Installs)
		p.updateCoverage(report.UpdateTotals, report.UpdateCoverage)
	}
	if report.UpdateTotals.SkippedUnmanaged > 0 && !p.Style.All {
		p.Line(Faint, "waybill adopt NAME SOURCE lets an unmanaged one be checked; --detail deep gives every reason.")
	}
}

// foldedInstalls counts installs by their verdicts, so that what is unknown is not counted as healthy.
func (p *Page) foldedInstalls(installs []evidence.Installed) {
	verdicts := func(it evidence.Installed) string {
		if it.Kind == "hook" {
			return "in settings, " + strings.Replace(it.Activation, "unknown", "activation unknown", 1)
		}
		integrity := strings.NewReplacer("match", "intact", "unknown", "integrity unknown").Replace(integrityWord(it))
		update := strings.NewReplacer("held, skipped", "held, release skipped", "skipped", "update skipped", "not checked", "update not checked").Replace(updateWord(it))
		return integrity + ", " + strings.Replace(it.Activation, "unknown", "activation unknown", 1) + ", " + update
	}
	groups := grouped(installs, verdicts)
	slices.SortStableFunc(groups, func(a, b []evidence.Installed) int { return len(b) - len(a) })
	for i, same := range groups {
		if i == 0 {
			p.Blank()
			p.Line(Heading, "No finding (--all lists them)")
		}
		lead := fmt.Sprintf("%5s  %s: ", Number(len(same)), verdicts(same[0]))
		p.Line(Normal, "%s%s", lead, some(union(nil, mapped(same, func(it evidence.Installed) string { return redact.Clip(it.Name, 40) })), lineWidth-len(lead)-14))
	}
}

func (p *Page) installTable(installs []evidence.Installed) {
	width := len("name")
	for _, it := range installs {
		width = max(width, min(len(it.Name), 40))
	}
	line := func(tone Tone, name string, cells ...any) {
		p.Line(tone, "%-*s  %s", width, redact.Clip(name, 40), fmt.Sprintf("%-10s  %-12s  %-7s  %-9s  %-12s  %-13s  %s", cells...))
	}
	line(Faint, "name", "kind", "host", "scope", "installer", "integrity", "activation", "update")
	for _, it := range installs {
		tone := Normal
		if needsAttention(it) {
			tone = Notable
		}
		line(tone, it.Name, it.Kind, cmp.Or(it.Host, "-"), it.Scope, it.Installer, integrityWord(it), strings.ReplaceAll(it.Activation, "-", " "), updateWord(it))
	}
}

func (p *Page) fileRows(differences []evidence.Difference) []Row {
	rows := differenceRows(4, differences)
	if more := len(rows) - mostFiles; more > 1 && !p.Style.All {
		rows = append(rows[:mostFiles], Row{Indent: 4, Text: fmt.Sprintf("… %s more (--all lists them)", Number(more)), Tone: Faint})
	}
	return rows
}

func (p *Page) installFindings(it evidence.Installed) (rows []Row) {
	say := func(shown bool, what, verdict, why string, files []evidence.Difference) {
		if !shown && (!p.Style.All || why == "" && len(files) == 0) {
			return
		}
		// At the margin nothing is cut short, and a reason or a command must be whole.
		rows = append(append(rows, Row{Text: strings.TrimSuffix("  "+verdict+": "+why, ": ")}), p.fileRows(files)...)
		for _, remedy := range it.Remedies {
			if remedy.For == what {
				rows = append(rows, Row{Text: "    $ " + remedy.Command, Tone: Accent})
			}
		}
	}
	if lostHold(it) {
		if say(true, "hold", updateWord(it), it.Hold.Reason, nil); it.Hold.State == "missing" {
			return rows
		}
		it.Hold = nil
	}
	verdict := "integrity " + integrityWord(it)
	if it.Basis != "" {
		verdict += ", against the " + basisWords[it.Basis]
	}
	if it.Kind != "record" {
		say(drifted(it) || it.Integrity == "unknown" && len(it.Differences) > 0, "integrity", verdict, it.IntegrityReason, it.Differences)
	}
	say(it.ActivationReason != "" && it.Activation != "unknown" && it.Activation != "disabled", "activation", strings.ReplaceAll(it.Activation, "-", " "), it.ActivationReason, nil)
	why := it.UpdateReason
	if why == "" && len(it.Upstream) > 0 {
		why = "its source has changed" // or the files below would read as local edits
	}
	say(behindOrUnsure(it), "update", updateWord(it), why, it.Upstream)
	return rows
}

func (p *Page) leftovers(leftovers []evidence.Leftover) {
	if len(leftovers) == 0 {
		return
	}
	var total int64
	for _, l := range leftovers {
		total += l.Bytes
	}
	p.Blank()
	p.Line(Heading, "Leftovers, %s in all", Size(total))
	for i, l := range leftovers {
		if i == mostPlanRows && !p.Style.All {
			p.Line(Faint, "  … %s more (--all lists them)", Number(len(leftovers)-i))
			break
		}
		p.Line(Normal, "  %9s  %-16s  $ %s", Size(l.Bytes), strings.ReplaceAll(l.Kind, "-", " "), l.Command)
	}
}

func (p *Page) updateCoverage(t evidence.UpdateTotals, coverage string) {
	p.Line(map[bool]Tone{true: Notable}[coverage != "full"], "%s.", coverageSentence(t, coverage))
}

func coverageSentence(t evidence.UpdateTotals, coverage string) string {
	parts := []string{Number(t.Checked) + " checked"}
	for _, part := range []struct {
		n    int
		what string
	}{{t.SkippedUnmanaged, "unmanaged"}, {t.SkippedUnsupportedSource, "skipped for their source"}, {t.Failed, "failed"}, {t.NotChecked, "not checked"}} {
		if part.n > 0 {
			parts = append(parts, Number(part.n)+" "+part.what)
		}
	}
	if coverage != "full" && len(parts) == 1 {
		parts = append(parts, "but a floating server cannot be")
	}
	return fmt.Sprintf("Update coverage is %s: %s", coverage, strings.Join(parts, ", "))
}
