package hold

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/formats/lockfile"
	"github.com/waybill-dev/waybill/internal/inspect"
	"github.com/waybill-dev/waybill/internal/inspect/deps"
	"github.com/waybill-dev/waybill/internal/inspect/impact"
	"github.com/waybill-dev/waybill/internal/install"
	"github.com/waybill-dev/waybill/internal/install/installed"
	"github.com/waybill-dev/waybill/internal/review"
)

func (j *Job) mustStand(h *hold) error {
	if s := j.standingOf(h); s.state == Displaced {
		return fmt.Errorf("the hold on %s was displaced: %s; run waybill hold %[1]s or waybill unhold %[1]s first", h.Name, s.why)
	}
	return nil
}

// waiting returns the version that runs and the one to decide on: the last that was shown, or else the latest. That is nil if there is none.
func (j *Job) waiting(ctx context.Context, h *hold) (current, next *version, _ error) {
	if err := j.mustStand(h); err != nil {
		return nil, nil, err
	}
	done, err := j.check(ctx, h)
	shown := j.shown(h)
	switch {
	case err == nil && !done.isNews && j.standingOf(h).state != Missing:
		return done.current, nil, nil
	case err == nil && (shown == nil || shown.Digest == done.next.Digest || !done.isNews):
		j.seen[h] = true
		return done.current, done.next, nil
	case shown == nil:
		return nil, nil, err
	case err == nil:
		j.user.Say("%s has a later release than the one that you reviewed; that stays waiting, and waybill review %[1]s shows it", h.Name)
	}
	if next, err = j.again(ctx, h, shown); err != nil {
		return nil, nil, fmt.Errorf("the release of %s that you reviewed cannot be had: %w; run waybill review %[1]s again", h.Name, err)
	}
	if done != nil {
		return done.current, next, nil
	}
	current, err = j.stored(ctx, h, h.Current)
	return current, next, err
}

// Update plans to let through the release that was reviewed.
func (j *Job) Update(ctx context.Context, t Target) (*install.Operation, error) {
	return j.update(ctx, t, "", false)
}

// UpdateUnnamed is Update for a hold that was not asked for by name. If no one will be asked, only a review can have shown its release.
func (j *Job) UpdateUnnamed(ctx context.Context, t Target, isUnasked bool) (*install.Operation, error) {
	return j.update(ctx, t, t.Skipped, isUnasked)
}

func (j *Job) update(ctx context.Context, t Target, skipped string, needsReview bool) (*install.Operation, error) {
	current, next, err := j.waiting(ctx, t.hold)
	switch shown := j.shown(t.hold); {
	case err != nil:
		return nil, err
	case next == nil:
		return j.unchanged(install.OpUpdate, t.hold, ""), nil
	case next.Digest == skipped:
		return j.unchanged(install.OpUpdate, t.hold, "you skipped its latest release"), nil
	case needsReview && next.Digest != t.Current.Digest && (shown == nil || shown.Digest != next.Digest):
		delete(j.seen, t.hold)
		return j.unchanged(install.OpUpdate, t.hold, "you have not reviewed its latest release; run waybill review "+t.Name), nil
	}
	return j.advance(ctx, install.OpUpdate, t.hold, current, next)
}

// unchanged returns a plan that does nothing, with the reason if an update stays waiting.
func (j *Job) unchanged(operation string, h *hold, why string) *install.Operation {
	op := j.user.Custom(operation, nil)
	describe(op.Plan, map[*hold]*release{h: h.Current})
	op.Plan.Outcome = install.Unchanged
	if why != "" {
		op.Plan.Blockers = append(op.Plan.Blockers, evidence.PlanNote{Code: "still-waiting", Host: h.Host, Detail: why})
	}
	return op
}

// advance plans the step to a version that has been fetched.
func (j *Job) advance(ctx context.Context, operation string, h *hold, current, next *version) (*install.Operation, error) {
	copied, err := j.copy(ctx, h, next, current)
	if err != nil {
		return nil, fmt.Errorf("this release of %s cannot be held: %w; waybill skip %[1]s declines it, and waybill unhold %[1]s lets the host take it", h.Name, err)
	}
	return j.step(ctx, operation, h, current, next, copied)
}

// step plans to make some copies what runs, with the review of that and the policies' verdict.
func (j *Job) step(ctx context.Context, operation string, h *hold, current, next *version, copied *copies) (*install.Operation, error) {
	var strays []string
	if h.Current != nil {
		_, strays = h.differences(ctx, h.Current, true)
	}
	op, err := j.plan(ctx, operation, h.Name, func(c *change) {
		own := c.hold(h.id())
		if m := c.market(h.site, h.Market); next.listing != nil {
			m.Listing = next.listing
		}
		if h.Current == nil {
			own = c.enrol(*h)
		} else if own.Skipped = ""; operation == install.OpRollback {
			own.Skipped = own.Current.Digest
		}
		own.Reviewed, c.strays = true, strays
		c.activate(own, copied)
	})
	if err != nil {
		return nil, err
	}
	plan := op.Plan
	describe(plan, map[*hold]*release{h: &copied.release})
	op.Measure(cmp.Or(copied.plugin, copied.launched))
	report, old, inventory, err := j.compareVersions(ctx, h, current, next, review.Options{Options: inspect.Options{Excerpts: j.user.Excerpts}, Patch: j.user.Patch})
	if err != nil {
		return nil, err
	}
	if plan.Impact = impact.Assess(impact.Input{Plan: plan, Inventory: inventory}); h.Current != nil {
		plan.Review = report
	}
	settled := impact.Assess(impact.Input{Plan: plan, Inventory: old}).Choices.Items
	plan.Impact.Choices.Items = slices.DeleteFunc(plan.Impact.Choices.Items, func(n evidence.PlanNote) bool {
		return n.Code == "dependencies-not-installed" || slices.ContainsFunc(settled, func(was evidence.PlanNote) bool { return was.Detail == n.Detail })
	})
	plan.Blockers = append(plan.Blockers, j.user.Rules().Check(&plan.Impact)...)
	for _, spellings := range j.sourcesOf(h, next) {
		if err := j.user.Rules().CheckSource(spellings); err != nil {
			plan.Blockers = append(plan.Blockers, evidence.PlanNote{Code: "policy-denied", Detail: err.Error()})
			break
		}
	}
	if h.Host == codex && h.Current != nil && slices.ContainsFunc(plan.Impact.Contributions.Items, func(c evidence.Component) bool { return c.Kind == installed.Hook }) {
		advise(plan, codex, "trust its hooks again when it asks, as they do not run until then")
	}
	return op, nil
}

// sourcesOf returns the spellings of each source that a version comes from.
func (j *Job) sourcesOf(h *hold, v *version) (sources [][]string) {
	if h.isPlugin() {
		return [][]string{lockfile.Spellings(j.market(h.site, h.Market).Source), lockfile.Spellings(v.Source)}
	}
	for _, tree := range slices.Concat(v.Trees, v.Loose) {
		sources = append(sources, []string{map[bool]string{true: "npm:", false: "pypi:"}[tree.Site() == ""] + tree.Packages[0].Name})
	}
	return sources
}

// Skip plans to decline the release that is waiting, until another comes.
func (j *Job) Skip(ctx context.Context, t Target) (*install.Operation, error) {
	_, next, err := j.waiting(ctx, t.hold)
	if delete(j.seen, t.hold); err != nil {
		return nil, err
	} else if next == nil {
		return j.unchanged(OpSkip, t.hold, ""), nil
	}
	op, err := j.plan(ctx, OpSkip, t.Name, func(c *change) { c.hold(t.id()).Skipped = next.Digest })
	if err == nil {
		describe(op.Plan, map[*hold]*release{t.hold: &next.release})
	}
	return op, err
}

// Rollback plans to go back to the release before, offline, and skips the one that it leaves.
func (j *Job) Rollback(ctx context.Context, t Target) (*install.Operation, error) {
	h := t.hold
	if err := j.mustStand(h); err != nil {
		return nil, err
	} else if h.Previous == nil {
		return nil, fmt.Errorf("%s has not been updated since it was held, so there is nothing to go back to", h.Name)
	}
	offline := j.user.Source
	offline.Offline = true
	j.fetcher = deps.New(offline)
	copied, err := j.readCopies(ctx, h, h.Previous)
	var previous *version
	if err == nil {
		previous, err = j.stored(ctx, h, h.Previous)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot go back to the previous release of %s: %w", h.Name, err)
	}
	current, err := j.stored(ctx, h, h.Current)
	if err != nil {
		current = nothing()
	}
	// Neither side's review is of the dependencies that were installed for it.
	previous = previous.beside(nothing())
	return j.step(ctx, install.OpRollback, h, current, previous, copied)
}

func nothing() *version { return &version{files: snapshot.Compose(nil, nil, snapshot.Limits{})} }

// Tidy lists in each held marketplace what its real one has come to offer, and ends the holds on what is no longer installed. Nothing that runs changes.
func (j *Job) Tidy(ctx context.Context) error {
	listings := map[[2]any]json.RawMessage{}
	for key, value := range j.checks.Range {
		if h := key.(*hold); h.isPlugin() {
			listings[[2]any{h.site, h.Market}] = value.(*check).next.listing
		}
	}
	removed := slices.DeleteFunc(slices.Clone(j.Holds.Holds), func(h *hold) bool { return j.standingOf(h).state != gone })
	op, err := j.release(ctx, OpUnhold, removed, func(c *change) {
		for _, m := range c.Markets {
			if listing := listings[[2]any{m.site, m.Name}]; listing != nil {
				m.Listing = listing
			}
		}
	})
	if err != nil {
		return err
	}
	return op.Apply(ctx, "flag")
}
