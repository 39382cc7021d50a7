package hold

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/install"
)

// Unhold plans to give updating back to the host, for what some names mean or for everything. What runs now stays until the host moves it.
func (j *Job) Unhold(ctx context.Context, names []string) (*install.Operation, error) {
	holds, err := j.named(names...)
	if err != nil {
		return nil, err
	}
	for _, h := range j.Holds.Holds {
		isBeside := func(other *hold) bool { return other.site == h.site && other.Market == h.Market }
		// What a marketplace binds goes with the rest of it.
		if h.isPlugin() && !slices.Contains(holds, h) && slices.ContainsFunc(holds, func(other *hold) bool { return isBeside(other) && j.market(h.site, h.Market).binds(other.Name) }) {
			holds = append(holds, h)
		}
	}
	return j.release(ctx, OpUnhold, holds, func(*change) {})
}

func (j *Job) release(ctx context.Context, operation string, holds []*hold, also func(*change)) (*install.Operation, error) {
	released, files := map[*hold]*release{}, map[*hold]*snapshot.Snapshot{}
	for _, h := range holds {
		released[h] = h.Current
		if v, err := j.stored(ctx, h, h.Current); err == nil {
			files[h] = v.files
		} else if v, err := j.again(ctx, h, h.Current); err == nil && j.standingOf(h).state != gone {
			files[h] = v.files
		}
	}
	op, err := j.plan(ctx, operation, "", func(c *change) {
		for _, h := range holds {
			c.release(c.hold(h.id()), files[h])
		}
		also(c)
	})
	if err == nil {
		describe(op.Plan, released)
	}
	return op, err
}

// release ends a hold. files is a plugin as it was published, or nil if that cannot be had.
func (c *change) release(h *hold, files *snapshot.Snapshot) {
	failure := c.err
	state := c.standing(h).state
	c.err = cmp.Or(failure, c.err)
	m := c.market(h.site, h.Market)
	switch {
	case state == gone:
	case !h.isPlugin() && !c.startsCopy(h):
		if c.mentions(h) {
			delete(c.before, placeOf(h.launchesOf(h.Current))) // something else starts it, so it is never pruned
		}
	case h.Shared != "":
		c.override(h, nil)
	case !h.isPlugin():
		c.pointServer(h, h.Current, h.Launcher)
	case h.Host == codex:
		if files != nil && len(h.Current.Originals) > 0 && codexCopy(h.codexCache()) == filepath.Join(h.codexCache(), h.Current.Version) {
			_, strays := h.differences(c.ctx, h.Current, true)
			c.strays = append(c.strays, strays...)
			c.pointCodex(h, files)
		}
	case c.isDiverted(m) || slices.ContainsFunc(c.claudeRecords(m.Records, h.key()), func(record map[string]any) bool { return record["installPath"] == h.copyOf(h.Current) }):
		c.cacheInClaude(m, h, files)
	}
	c.record(h, install.Released)
	c.Holds = slices.DeleteFunc(c.Holds, func(other *hold) bool { return other == h })
}
