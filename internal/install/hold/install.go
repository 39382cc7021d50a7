package hold

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/internal/host/places"
	"github.com/waybill-dev/waybill/internal/install"
)

// Offers returns a target for each host on which a held marketplace could give NAME@MARKETPLACE.
func (j *Job) Offers(key string) (targets []Target) {
	name, market, _ := strings.Cut(key, "@")
	for _, m := range j.Markets {
		if m.Name == market && j.covers(m.Host) && m.site == siteOf(m.Host) {
			h := &hold{site: m.site, Name: name, Market: market}
			targets = append(targets, Target{name, cmp.Or(j.hold(h.id()), h)})
		}
	}
	return targets
}

// Install plans to add a plugin from a held marketplace, held from its first start.
func (j *Job) Install(ctx context.Context, t Target) (*install.Operation, error) {
	view, err := newChange(ctx)
	if err != nil {
		return nil, err
	}
	h := &hold{site: t.site, Name: t.Name, Market: t.Market}
	switch m := view.market(h.site, h.Market); {
	case places.CheckName(h.Name) != nil:
		return nil, places.CheckName(h.Name)
	case t.Current != nil && j.standingOf(t.hold).state != gone:
		return j.unchanged(install.OpInstall, t.hold, ""), nil
	case !view.isDiverted(m):
		return nil, errors.New("the hold on its marketplace was displaced; run waybill hold first")
	case h.Host == claude && len(view.claudeRecords(m.Records, h.key())) > 0 || h.Host == codex && codexCopy(h.codexCache()) != "":
		return nil, fmt.Errorf("%s is installed already; waybill hold %[1]s holds it", h.Name)
	}
	next, err := j.latest(ctx, h)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", h.key(), err)
	}
	return j.advance(ctx, install.OpInstall, h, nothing(), next)
}

func (c *change) enrol(h hold) *hold {
	c.Holds = append(slices.DeleteFunc(c.Holds, func(other *hold) bool { return other.id() == h.id() }), &h)
	if h.Host == codex {
		c.enrolCodex(&h)
	} else {
		c.enrolClaude(c.market(h.site, h.Market), &h)
	}
	return &h
}
