package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/host"
)

// mostPlanRows is how many rows of one list a plan shows before it counts the rest.
const mostPlanRows = 8

// Plan writes what an operation would do: what the package can do or what changes in it, then what is written.
func (p *Page) Plan(plan *evidence.Plan) {
	if changesHolds(plan) {
		p.holdPlan(plan)
		return
	} else if plan.Outcome == "unchanged" {
		return
	}
	p.Blank()
	title := strings.TrimSpace(fmt.Sprintf("%s %s %s", plan.Operation, cmp.Or(plan.Name, plan.Subject.Source), plan.Version))
	p.Add(Row{Text: title, Tone: Heading, Place: strings.TrimSuffix(plan.Scope+" scope · "+some(mapped(plan.Hosts, host.Title), 50), " · ")})
	if plan.Operation != "uninstall" {
		p.Line(Faint, "%s", copyLine(plan))
	}
	p.Blank()
	switch {
	case plan.Review != nil:
		p.Review(plan.Review)
	case plan.Copy.Complete && plan.Operation != "uninstall":
		p.planContents(plan.Impact)
	}
	p.Blank()
	impact := plan.Impact
	if p.planImpact(impact); impact.Permissions.Items != nil {
		impact.Unsupported.Items = nil
	}
	p.planList("Not as published", noteRows("!", filtered(impact.Unsupported.Items, func(n evidence.PlanNote) bool { return !strings.HasSuffix(n.Detail, "does not load") })))
	p.unheld(plan)
	p.planWrites(plan)
	p.planList("Would be lost", mapped(plan.Losses, func(l evidence.Loss) Row { return Row{Indent: 2, Mark: "!", Text: l.Path, Place: l.State} }))
	p.planList("Remains, as waybill did not write it", mapped(plan.Remains, func(path string) Row { return Row{Indent: 2, Text: path} }))
	p.planList("Up to you", noteRows("", slices.Concat(impact.Choices.Items, filtered(impact.Conflicts.Items, func(n evidence.PlanNote) bool {
		return n.Code == "shadowed" || n.Code == "case-collision"
	}))))
	if alternative := plan.PackedAlternative; alternative != nil {
		why := "Only part of this folder was counted"
		if plan.Copy.Complete {
			why = "This folder holds " + some(plan.Copy.Development, 40)
		}
		p.planList(why+"; to install only what npm would publish, run in it", []Row{
			{Indent: 2, Text: strings.Join(alternative.Pack, " ")}, {Indent: 2, Text: "waybill install FILE.tgz --" + plan.Scope},
		})
	}
	p.planList("Cannot be applied", noteRows("!", plan.Blockers))
	p.Blank()
}

func (p *Page) planWrites(plan *evidence.Plan) {
	p.planList("Writes", writeRows(plan, p.Style.All))
	p.planList("Settings", mapped(plan.Settings, func(s evidence.SettingChange) Row {
		return Row{Indent: 2, Mark: actionMarks[s.Action], Text: strings.Join(s.Key, "."), Place: s.Path}
	}))
}

func (p *Page) planImpact(impact evidence.Impact) {
	// A plan for DSH writes nothing itself, so its impact is all that says what would change, and no field is left out.
	byHost := impact.Permissions.Items != nil
	var none []string
	var unknown [][2]string
	list := func(title string, rows []Row, c evidence.Completeness, why string) {
		switch p.planList(title, rows); {
		case !byHost:
		case c == evidence.Partial || c == evidence.Unknown:
			unknown = append(unknown, [2]string{strings.ToLower(title), why})
		case len(rows) == 0:
			none = append(none, strings.ToLower(title))
		}
	}
	scoped := func(title string, f evidence.ImpactField[evidence.Scoped]) {
		list(title, scopedRows(f), f.Completeness, f.Reason)
	}
	notes := func(title string, f evidence.ImpactField[evidence.PlanNote]) {
		list(title, noteRows("!", f.Items), f.Completeness, f.Reason)
	}
	list("Dependencies", dependencyRows(impact), evidence.Complete, "")
	scoped("Secrets", impact.Secrets)
	if byHost {
		scoped("Permissions", impact.Permissions)
		scoped("Services", impact.Services)
		scoped("Subscriptions", impact.Subscriptions)
		scoped("Records", impact.Records)
		notes("Conflicts", impact.Conflicts)
		notes("Unsupported features", impact.Unsupported)
		p.planList("Afterwards", noteRows("", impact.Restarts.Items))
	}
	if p.Style.All || byHost {
		scoped("Network origins", impact.Origins)
		scoped("Processes", impact.Processes)
		scoped("Storage", impact.Storage)
	}
	notes("Changes outside the package", impact.LegacyEffects)
	if len(none) > 0 {
		p.planList("None", []Row{{Indent: 2, Text: strings.Join(none, ", ")}})
	}
	for _, same := range grouped(unknown, func(part [2]string) string { return part[1] }) {
		titles := mapped(same, func(part [2]string) string { return part[0] })
		p.planList("Not fully known: "+strings.Join(titles, ", "), []Row{{Indent: 2, Mark: "?", Text: same[0][1]}})
	}
}

func copyLine(plan *evidence.Plan) string {
	c, s := plan.Copy, plan.Subject
	counts := fmt.Sprintf("%s, %s, %s", Count(c.Files, "file"), Count(c.Directories, "folder"), Size(c.Bytes))
	if c.Symlinks > 0 {
		counts += ", " + Count(c.Symlinks, "link")
	}
	if !c.Complete {
		counts = "at least " + counts + " (stopped at the " + strings.ReplaceAll(*c.StopReason, "-", " ") + ")"
	}
	if len(c.Excluded) > 0 {
		counts += ", without " + some(c.Excluded, 40)
	}
	parts := []string{s.Source, s.Commit[:min(len(s.Commit), 12)], counts, ShortDigest(s.Digest)}
	return strings.Join(filtered(parts, func(part string) bool { return part != "" }), " · ")
}

// packageOf returns what an install brings as an inspection has it, with the flows apart.
func packageOf(impact evidence.Impact) evidence.Package {
	pkg := evidence.Package{Components: impact.Contributions.Items}
	for _, c := range impact.Capabilities.Items {
		if c.Flow != nil {
			pkg.Flows = append(pkg.Flows, *c.Flow)
		} else {
			pkg.Capabilities = append(pkg.Capabilities, c)
		}
	}
	return pkg
}

func (p *Page) planContents(impact evidence.Impact) {
	pkg := packageOf(impact)
	pkg.Components = filtered(pkg.Components, func(c evidence.Component) bool { return c.Kind != "dependency" && c.Kind != "lockfile" })
	pkg.Hosts = union(nil, mapped(pkg.Components, func(c evidence.Component) string { return c.Host }))
	sections := []section{{title: flowsTitle, blocks: flowBlocks(pkg.Flows, "", p.Style.All)}}
	for _, when := range evidence.Ranks() {
		title := RankTitle(when)
		if when == evidence.Install {
			title = "Run by a package manager, never by waybill"
		}
		if blocks := rankBlocks(pkg, when, p.Style.All); len(blocks) > 0 {
			sections = append(sections, section{title: title, blocks: blocks})
		}
	}
	p.fold(append(sections,
		section{title: toolsTitle, blocks: toolBlocks(pkg, p.Style.All)},
		section{title: "Warnings", blocks: warningBlocks(impact.Warnings, p.Style.All)},
		section{title: "Not understood", blocks: gapBlocks(impact.Gaps, p.Style.All)},
	), screen-26)
	p.Line(Faint, "%s", CoverageLine(impact.Coverage))
}

func (p *Page) planList(title string, rows []Row) {
	if len(rows) == 0 {
		return
	}
	if more := len(rows) - mostPlanRows; more > 1 && !p.Style.All {
		rows = append(rows[:mostPlanRows], Row{Indent: 2, Text: fmt.Sprintf("… %d more (--all lists them)", more), Tone: Faint})
	}
	p.Line(Heading, "%s", title)
	for _, row := range rows {
		// Advice and commands are of no use cut short.
		if row.Place == "" && utf8.RuneCountInString(row.Text) > lineWidth-row.Indent-2 {
			p.Add(flowed(row, 4)...)
		} else {
			p.Add(row)
		}
	}
}

var actionMarks = map[string]string{"create": "+", "replace": "~", "remove": "-"}

// writeRows gives each target one row, or with all each file.
func writeRows(plan *evidence.Plan, all bool) []Row {
	targets := map[string]bool{}
	for _, target := range plan.Targets {
		targets[target.Path] = !all
	}
	owner := func(w evidence.PlanWrite) string {
		for at := w.Path; strings.Contains(at, "/"); at = at[:strings.LastIndexByte(at, '/')] {
			if targets[at] {
				return at
			}
		}
		return w.Path
	}
	return mapped(grouped(plan.Writes, owner), func(same []evidence.PlanWrite) Row {
		row := Row{Indent: 2, Mark: actionMarks[same[0].Action], Text: owner(same[0])}
		byAction := grouped(same, func(w evidence.PlanWrite) string { return w.Action })
		if len(byAction) > 1 {
			row.Mark = "~"
		}
		if row.Text != same[0].Path {
			row.Place = strings.Join(mapped(byAction, func(w []evidence.PlanWrite) string { return Count(len(w), "file") + " to " + w[0].Action }), ", ")
		}
		return row
	})
}

// noteRows writes once what is said of several hosts.
func noteRows(mark string, notes []evidence.PlanNote) []Row {
	return mapped(grouped(notes, func(n evidence.PlanNote) string { return n.Path + n.Detail }), func(same []evidence.PlanNote) Row {
		text := same[0].Detail
		if same[0].Host != "" {
			text = HostTitles(union(nil, mapped(same, func(n evidence.PlanNote) string { return n.Host }))) + ": " + text
		}
		return Row{Indent: 2, Mark: mark, Text: text, Place: same[0].Path}
	})
}

func scopedRows(field evidence.ImpactField[evidence.Scoped]) []Row {
	return mapped(grouped(field.Items, func(s evidence.Scoped) string { return s.Scope }), func(same []evidence.Scoped) Row {
		names := union(nil, mapped(same, func(s evidence.Scoped) string { return cmp.Or(s.Name, "one chosen at run time") }))
		return Row{Indent: 2, Text: same[0].Scope + ": " + some(names, 90)}
	})
}

func dependencyRows(impact evidence.Impact) []Row {
	field := impact.Dependencies
	var rows []Row
	line := func(lead string, keep func(evidence.PackageDependency) bool) {
		if names := mapped(filtered(field.Items, keep), func(d evidence.PackageDependency) string { return d.Name }); len(names) > 0 {
			rows = append(rows, Row{Indent: 2, Text: fmt.Sprintf("%d %s: %s", len(names), lead, some(names, 70))})
		}
	}
	line("direct", func(d evidence.PackageDependency) bool { return d.Direct })
	line("transitive", func(d evidence.PackageDependency) bool { return !d.Direct })
	line("with an install script", func(d evidence.PackageDependency) bool { return d.InstallScript })
	line("with signs of native code", func(d evidence.PackageDependency) bool { return len(d.NativeMarkers) > 0 })
	if field.Completeness == evidence.Partial {
		rows = append(rows, Row{Indent: 2, Mark: "?", Text: "partial: " + field.Reason})
	}
	return rows
}

// PlanOutcome writes how an operation ended.
func (p *Page) PlanOutcome(plan *evidence.Plan) {
	name := strings.TrimSpace(plan.Name + " " + plan.Version)
	if len(plan.Holds) == 1 {
		name += " in " + host.Title(plan.Holds[0].Host)
	}
	switch {
	case plan.Outcome == "unchanged" && len(plan.Blockers) > 0:
		p.Line(Normal, "%s stays as it is: %s.", name, plan.Blockers[0].Detail)
	case changesHolds(plan) && (plan.Outcome == "unchanged" || plan.Outcome == "applied"):
		p.holdOutcome(plan, name)
	case plan.Outcome == "unchanged" && plan.Operation == "update":
		p.Line(Normal, "%s: its source has no new bytes.", name)
	case plan.Outcome == "unchanged":
		p.Line(Normal, "%s is already installed, and matches.", name)
	case plan.Outcome == "planned":
		p.Line(Normal, "Nothing was written.")
	case plan.Outcome != "applied":
	case plan.Operation == "uninstall":
		p.Line(Good, "Uninstalled %s.", name)
	case plan.Operation == "adopt":
		p.Line(Good, "Adopted %s. That records where it came from, and not that it is current.", name)
	default:
		p.Line(Good, "%s %s, and verified it.", map[string]string{"install": "Installed", "update": "Updated to", "rollback": "Rolled back to"}[plan.Operation], name)
	}
	if plan.Outcome != "applied" {
		return
	}
	if plan.Backup != "" {
		p.Line(Notable, "What was there is saved in %s", plan.Backup)
	}
	for _, row := range noteRows("", plan.Impact.Restarts.Items) {
		p.Add(flowed(row, 4)...)
	}
}
