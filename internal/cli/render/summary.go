package render

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/reason"
	"github.com/waybill-dev/waybill/internal/review"
)

// Summary is a report of any kind as a ranked list of findings. The page, the
// comment, SARIF and the receipts for agents are made from it. Its text is not yet escaped.
type Summary struct {
	evidence.Header
	Title string
	// Reader names the hosts for which a review is shown.
	Reader string
	// Verdict is one sentence in waybill's own words. Outcome is set if the report judges.
	Verdict  string
	Outcome  evidence.Outcome
	Subjects []evidence.Subject
	// Footer says what was and was not examined, in waybill's own words.
	Footer []string
	// Index has a row for each of many packages, Leads holds what a review opens with, and Asides says what it folds away.
	Index  []indexRow
	Leads  []Lead
	Asides []string
	// Headline is the note of the changelog that a review opens with.
	Headline  string
	Changelog []evidence.Release
	Findings  []Finding
	Files     []evidence.FileChange
	Pins      []evidence.Pin
	Gate      *evidence.Gate
}

// Finding is one fact of a report.
type Finding struct {
	Section string
	// Rule names the sort of finding, and never changes.
	Rule string
	// Mark is "+", "-", "~", "?", "!" or nothing.
	Mark string
	// Kind is waybill's word, and Name the subject's.
	Package, Kind, Name string
	// Status holds verdicts in waybill's own words, which Notes repeats with their reasons.
	Status  string
	Notes   []string
	Excerpt string
	When    evidence.When
	Class   evidence.Class
	Hosts   []string
	At      evidence.Location
	Side    evidence.Side
	// Components are the ids of those that it is or that reach it, and Via the way from them to At.
	Components []string
	Via        []evidence.Location
	Capability *evidence.Capability
	// Minor findings are folded away unless they are asked for. Failing ones fail the report.
	Minor, Failing bool
	// Folded ones matter, but not to this reader or not a second time.
	Folded bool
	// Quotes holds the source lines of Via, Files the changed files that it reaches, and Edits how its text reads differently.
	Quotes, Files []string
	Edits         []placedEdit
	// Scripts holds the changed scripts that are quoted under it.
	Scripts []placedScript
	// narrows is set if it holds no gate, and isSentence if Kind reads on into Name.
	narrows, isSentence bool
	evidence.Approvable
}

// isFolded reports whether a person sees the finding only on asking.
func (f Finding) isFolded() bool { return f.Minor || f.Folded }

// notesAndFiles gives the notes, and the changed files as one more.
func (f Finding) notesAndFiles() []string {
	if len(f.Files) == 0 {
		return f.Notes
	}
	return append(slices.Clip(f.Notes), map[bool]string{true: "could load what "}[f.Mark == "?"]+"changed: "+some(f.Files, 120))
}

// Lead is the kind as it stands before the name: a word, or a phrase and a colon.
func (f Finding) Lead() string {
	if f.Name != "" && !f.isSentence && strings.Contains(f.Kind, " ") {
		return f.Kind + ":"
	}
	return f.Kind
}

// The sections that are no rank.
const (
	sectionWarnings = "Warnings"
	sectionGaps     = "Not understood"
)

// Summarize returns the summary of a report.
func Summarize(report any) (*Summary, error) {
	switch r := report.(type) {
	case *evidence.Review:
		return summarizeReview(r), nil
	case *evidence.Inspection:
		return summarizeInspection(r), nil
	case *evidence.PluginValidation:
		return summarizeChecks(&r.Validation), nil
	case *evidence.Probe:
		return summarizeProbe(r), nil
	case *evidence.Plan:
		return summarizePlan(r), nil
	case *evidence.Verification:
		return summarizeVerification(r), nil
	case *evidence.Diagnosis:
		return summarizeDiagnosis(r), nil
	case *evidence.InstalledReview:
		return summarizeInstalledReview(r), nil
	}
	return nil, fmt.Errorf("a %T has no such format; use --json", report)
}

// Sections returns the findings under each heading, in order.
func (s *Summary) Sections() [][]Finding {
	return grouped(s.Findings, func(f Finding) string { return f.Section })
}

func subjectTitle(s evidence.Subject) string {
	return strings.TrimSpace(cmp.Or(s.PluginID, s.PackageName, s.Source) + " " + cmp.Or(s.PackageVersion, s.Version, s.Ref))
}

func capabilityFinding(c evidence.Capability) Finding {
	f := Finding{
		Section: RankTitle(c.When), Rule: "capability/" + string(c.Kind), Kind: string(c.Kind), Name: Target(c), Excerpt: c.Excerpt,
		When: c.When, Class: c.Class, At: c.At, Components: c.Components, Via: c.Via, Capability: &c, Minor: c.Routine || c.When == evidence.Unreferenced,
	}
	if c.Flow != nil {
		said := review.OfFlow(*c.Flow)
		f.Kind, f.Name, f.Notes, f.isSentence, f.Capability = said.Says, said.Target, nonEmpty(flowOrigin(*c.Flow)), true, nil
	}
	if len(f.Via) == 0 {
		f.Via = []evidence.Location{c.At}
	}
	f.Hosts = hostsOf(c.Components)
	return f
}

func flowFinding(pkg string, flow evidence.Flow) Finding {
	f := capabilityFinding(evidence.Capability{Kind: evidence.FlowKind, When: flow.When, Class: flow.Class, At: flow.To.At, Components: flow.Components, Via: flow.Via, Flow: &flow})
	f.Section, f.Package = flowsTitle, pkg
	return f
}

func hostsOf(components []string) []string {
	return union(nil, mapped(components, func(id string) string { name, _, _ := strings.Cut(id, "/"); return name }))
}

func gapFinding(pkg string, g evidence.Gap) Finding {
	return Finding{
		Section: sectionGaps, Rule: "gap/" + g.Code, Mark: "?", Package: pkg, Kind: reason.Summary(g.Code), Name: g.Detail,
		When: g.When, Class: evidence.Resolved, At: g.At, Components: g.Components, Hosts: hostsOf(g.Components), Minor: g.When == evidence.Unreferenced,
	}
}

func warningFinding(pkg string, w evidence.Warning) Finding {
	return Finding{Section: sectionWarnings, Rule: "warning/" + w.Code, Mark: "!", Package: pkg, Kind: reason.Summary(w.Code), Name: w.Detail, Class: evidence.Resolved, At: w.At, Hosts: w.Hosts, Excerpt: w.Excerpt}
}

// byRank orders findings by rank and package. Within those come what is new, then what touches settings, credentials or the network.
func byRank(findings []Finding, weights []int) []Finding {
	order := make([]int, len(findings))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Or(findings[b].When.Rank()-findings[a].When.Rank(), strings.Compare(findings[a].Package, findings[b].Package), weights[a]-weights[b])
	})
	return mapped(order, func(i int) Finding { return findings[i] })
}

func capabilityWeight(c evidence.Capability) int {
	switch {
	case c.Sensitive:
		return 1
	case c.Kind == evidence.Network:
		return 2
	}
	return 4
}

// tally says how many findings have the highest rank.
func tally(findings []Finding, noun, none string) string {
	findings = filtered(findings, func(f Finding) bool { return !f.Minor })
	if len(findings) == 0 {
		return none
	}
	top := filtered(findings, func(f Finding) bool { return f.When == findings[0].When })
	where := map[evidence.When]string{
		evidence.Install: "what is fetched or runs at install", evidence.Automatic: "what runs without asking",
		evidence.Invoked: "what is granted or run when used", evidence.Instructed: "instructions",
	}[top[0].When]
	if len(top) == len(findings) {
		return Count(len(top), noun) + " in " + where
	}
	return fmt.Sprintf("%s, %s of them in %s", Count(len(findings), noun), Number(len(top)), where)
}

func summarizeInspection(r *evidence.Inspection) *Summary {
	s := &Summary{
		Header: r.Header, Title: subjectTitle(r.Subject), Subjects: []evidence.Subject{r.Subject},
		Footer: []string{Count(len(r.Packages), "package") + ", " + Count(len(r.Files), "file"), CoverageLine(r.Coverage)},
	}
	var weights []int
	var flows, warnings []Finding
	gaps := mapped(r.Gaps, func(g evidence.Gap) Finding { return gapFinding("", g) })
	for _, pkg := range r.Packages {
		for _, same := range grouped(pkg.Components, func(c evidence.Component) string { return fmt.Sprint(c.Kind, c.Name, c.At, c.When, c.Reason) }) {
			c, ids := same[0], mapped(same, func(c evidence.Component) string { return c.ID })
			f := Finding{
				Section: RankTitle(c.When), Rule: "component/" + c.Kind, Package: pkg.Name, Kind: c.Kind, Name: c.Name, Excerpt: c.Excerpt,
				When: c.When, Class: c.Class, At: c.At, Components: ids, Hosts: hostsOf(ids), Minor: c.When == evidence.Unreferenced,
			}
			if c.Matcher != "" {
				f.Notes = append(f.Notes, "on "+c.Matcher)
			}
			if c.Reason != "" {
				f.Notes = append(f.Notes, reason.Summary(c.Reason))
			}
			// A server's many tools come after what they can do.
			s.Findings, weights = append(s.Findings, f), append(weights, map[bool]int{false: 3, true: math.MaxInt8}[c.Kind == "mcp-tool"])
		}
		flows = append(flows, mapped(pkg.Flows, func(flow evidence.Flow) Finding { return flowFinding(pkg.Name, flow) })...)
		if len(r.Packages) > mostPackagesInFull {
			s.Index = append(s.Index, indexRow{Name: pkg.Name, Versions: pkg.Version, Gist: componentCounts(pkg), order: -highestRank(pkg).Rank()})
		}
		for _, c := range pkg.Capabilities {
			f := capabilityFinding(c)
			f.Package = pkg.Name
			s.Findings, weights = append(s.Findings, f), append(weights, capabilityWeight(c))
		}
		warnings = append(warnings, mapped(pkg.Warnings, func(w evidence.Warning) Finding { return warningFinding(pkg.Name, w) })...)
		gaps = append(gaps, mapped(pkg.Gaps, func(g evidence.Gap) Finding { return gapFinding(pkg.Name, g) })...)
	}
	s.Findings = byRank(s.Findings, weights)
	s.Verdict = tally(s.Findings, "finding", "Nothing that loads was found in what was read")
	s.Index = byAttention(s.Index)
	s.Findings = slices.Concat(flows, s.Findings, warnings, byRank(gaps, make([]int, len(gaps))))
	return s
}

func summarizeChecks(r *evidence.Validation) *Summary {
	s := &Summary{Header: r.Header, Title: subjectTitle(r.Subject), Subjects: []evidence.Subject{r.Subject}, Outcome: r.Outcome}
	s.Verdict = map[evidence.Outcome]string{
		evidence.OutcomePass: "Every check that applies passed", evidence.OutcomeWarning: "Passed with warnings",
		evidence.OutcomeFail: "A check failed", evidence.OutcomeUnknown: "A required check could not be decided",
	}[r.Outcome]
	for _, group := range []struct {
		outcome       evidence.Outcome
		section, mark string
	}{{evidence.OutcomeFail, "Failed", "!"}, {evidence.OutcomeUnknown, "Not decided", "?"}, {evidence.OutcomeWarning, sectionWarnings, "!"}} {
		for _, c := range filtered(r.Checks, func(c evidence.Check) bool { return c.Outcome == group.outcome }) {
			says := reason.Summary(c.ReasonCode)
			s.Findings = append(s.Findings, Finding{
				Section: group.section, Rule: "check/" + c.ReasonCode, Mark: group.mark, Package: c.Package, Kind: says,
				Name: strings.Trim(strings.Replace(c.Diagnostic, says, "", 1), ": "), Notes: strings.Split(c.Fix, "\n"),
				Class: c.Class, Hosts: c.Hosts, At: c.At, Failing: c.Outcome == evidence.OutcomeFail,
			})
		}
	}
	passed := filtered(r.Checks, func(c evidence.Check) bool { return c.Outcome == evidence.OutcomePass })
	s.Footer = []string{Count(len(passed), "check") + " passed · " + r.Suite.ID + "@" + r.Suite.Version}
	return s
}

func noteFinding(section string, note evidence.PlanNote) Finding {
	f := Finding{Section: section, Rule: "blocker/" + note.Code, Mark: "!", Kind: note.Code, Notes: []string{note.Detail}, Class: evidence.Decided, Failing: true}
	f.At = evidence.Location{Path: note.Path, Line: 1}
	if i := strings.LastIndexByte(note.Path, ':'); i > 0 {
		if _, err := fmt.Sscanf(note.Path[i+1:]+"\n", "%d\n", &f.At.Line); err == nil {
			f.At.Path = note.Path[:i]
		}
	}
	return f
}
