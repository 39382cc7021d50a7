package render

import (
	"cmp"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/host"
)

func changesHolds(plan *evidence.Plan) bool {
	return slices.Contains([]string{"hold", "unhold", "skip"}, plan.Operation)
}

// holdPlan writes what is held or given back, and what cannot be.
func (p *Page) holdPlan(plan *evidence.Plan) {
	if plan.Operation == "skip" {
		return
	}
	title := map[string]string{"hold": "Kept on these releases, until you approve an update", "unhold": "Given back to their hosts, to update as before"}[plan.Operation]
	if len(plan.Holds) > 0 {
		p.Line(Heading, "%s", title)
	}
	for _, h := range plan.Holds {
		p.Add(Row{Indent: 2, Text: strings.TrimSpace(h.Name + " " + h.Version), Place: h.Kind + " · " + host.Title(h.Host)})
	}
	p.unheld(plan)
	p.planWrites(plan)
	p.Blank()
}

// unheld lists all that stays free to move: none of it may be folded away.
func (p *Page) unheld(plan *evidence.Plan) {
	if len(plan.Unheld) > 0 {
		p.Line(Heading, "Not held")
	}
	for _, same := range grouped(plan.Unheld, func(n evidence.PlanNote) string { return n.Host + n.Detail }) {
		names := strings.Join(mapped(same, func(n evidence.PlanNote) string { return n.Path }), ", ")
		if same[0].Host != "" {
			names += " in " + host.Title(same[0].Host)
		}
		p.Add(flowed(Row{Indent: 2, Mark: "!", Text: names + ": " + same[0].Detail}, 4)...)
	}
}

func (p *Page) holdOutcome(plan *evidence.Plan, name string) {
	if len(plan.Holds) > 1 {
		name = Count(len(plan.Holds), "install")
	}
	switch isDone := plan.Outcome == "applied"; {
	case plan.Operation == "skip" && isDone:
		p.Line(Good, "Skipped %s, until another release comes.", name)
	case plan.Operation == "skip":
		p.Line(Normal, "%s: no update is waiting.", name)
	case len(plan.Holds) == 0 && len(plan.Unheld) > 0:
		p.Line(Normal, "Nothing was changed.")
	case len(plan.Holds) == 0:
		p.Line(Normal, "Nothing is held.")
	case !isDone:
		p.Line(Normal, "Held already: %s.", name)
	case plan.Operation == "unhold":
		p.Line(Good, "No longer holding %s.", name)
	default:
		p.Line(Good, "Holding %s.", name)
		p.Line(Normal, "waybill review shows what is waiting. Schedule waybill update --auto to be told as the agent starts.")
	}
}

// besideHolds names the plugins that their hosts still update, for a user who holds others and may think that all are.
func (p *Page) besideHolds(installs []evidence.Installed) {
	free := filtered(installs, func(it evidence.Installed) bool {
		return it.Hold == nil && it.Kind == "plugin" && it.Activation == "enabled" && (it.Installer == "claude" || it.Installer == "codex") && it.Basis != "install-copy"
	})
	if len(free) > 0 && slices.ContainsFunc(installs, func(it evidence.Installed) bool { return it.Hold != nil }) {
		p.Line(Notable, "Not held, so they can change unasked: %s.", some(union(nil, mapped(free, func(it evidence.Installed) string { return it.Name })), 70))
	}
}

func lostHold(it evidence.Installed) bool { return it.Hold != nil && it.Hold.State != "held" }

// holdWord is the verdict on updates of something that has a hold, or "".
func holdWord(it evidence.Installed) string {
	switch {
	case it.Hold == nil:
		return ""
	case lostHold(it):
		return "hold " + it.Hold.State
	}
	state := map[string]string{"stale": "waiting", "pinned": "skipped", "floating": "but floating"}[it.Freshness]
	it.Hold = nil
	return "held, " + cmp.Or(state, updateWord(it))
}
