package hold

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/install"
	"github.com/waybill-dev/waybill/internal/review"
)

// Auto plans to let through the latest release if the policy allows that. Otherwise the plan is unchanged, and says why it waits.
func (j *Job) Auto(ctx context.Context, t Target) (*install.Operation, error) {
	h := t.hold
	if err := j.mustStand(h); err != nil {
		return nil, err
	} else if s := j.standingOf(h); s.state == Missing {
		return nil, fmt.Errorf("%s; run waybill hold %s", s.why, h.Name)
	} else if err := h.edited(ctx); err != nil {
		return nil, err
	}
	done, err := j.check(ctx, h)
	if err != nil {
		return nil, err
	}
	waits := func(format string, args ...any) (*install.Operation, error) {
		return j.unchanged(install.OpUpdate, h, fmt.Sprintf(format, args...)), nil
	}
	var known time.Duration
	if seen := j.sightings[h.id()]; seen != nil && seen.Digest == done.next.Digest && !seen.First.IsZero() {
		known = max(0, time.Since(seen.First))
	}
	age, rank, allowed := j.user.Rules().Auto(j.sourcesOf(h, done.next)...)
	switch {
	case !done.isNews:
		return j.unchanged(install.OpUpdate, h, ""), nil
	case done.next.Digest == h.Skipped:
		return waits("you skipped its latest release")
	case !j.user.Rules().HasAuto():
		return waits("no policy has an [auto] table")
	case !allowed:
		return waits("its source is not among auto.sources")
	case known < age:
		return waits("it reaches the minimum age at %s", time.Now().Add(age-known).UTC().Format("2006-01-02 15:04 UTC"))
	}
	for _, what := range slices.Sorted(maps.Keys(done.next.Floats)) {
		if h.Current.Floats[what] == "" {
			return waits("%s could not be held, as %s", what, done.next.Floats[what])
		}
	}
	op, err := j.advance(ctx, install.OpUpdate, h, done.current, done.next)
	if err != nil {
		return nil, err
	} else if err := install.Refusal(op.Plan); err != nil {
		return waits("%v", err)
	}
	switch review.Judge(review.Concerns(op.Plan.Review), rank) {
	case evidence.OutcomePass:
		return op, nil
	case evidence.OutcomeFail:
		return waits("it has a change at or above the rank %s", rank)
	}
	return waits("a gap could hide a change at or above the rank %s", rank)
}
