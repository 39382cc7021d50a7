package hold

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/parallel"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/host/places"
	"github.com/waybill-dev/waybill/internal/install"
	"github.com/waybill-dev/waybill/internal/install/installed"
	"github.com/waybill-dev/waybill/internal/source"
)

// Hold plans to keep what some names mean, or everything, on the bytes that it has now. It also mends a hold that no longer stands.
func (j *Job) Hold(ctx context.Context, names []string) (*install.Operation, error) {
	view, err := newChange(ctx)
	if err != nil {
		return nil, err
	}
	candidates, err := pick(j.candidates(view), names)
	if err != nil {
		return nil, err
	}
	if err := parallel.Each(ctx, candidates, func(_ int, c *candidate) {
		if c.err == nil {
			c.next, c.err = j.prepare(ctx, c)
		}
	}); err != nil {
		return nil, err
	}
	taken, unheld := map[*hold]*release{}, []evidence.PlanNote{}
	for _, c := range candidates {
		// One file that cannot be edited costs only what is declared in it.
		if c.err == nil && c.next != nil {
			_, c.err = j.try(ctx, c.take)
		}
		if c.err != nil {
			unheld = append(unheld, evidence.PlanNote{Code: "not-held", Host: c.Host, Path: c.Name, Detail: j.Explain(c.err)})
		} else if c.next != nil {
			taken[c.hold] = &c.next.release
		} else {
			taken[c.hold] = c.Current
		}
	}
	op, err := j.plan(ctx, OpHold, "", func(ch *change) {
		for _, c := range candidates {
			if c.err == nil && c.next != nil {
				c.take(ch)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	op.Plan.Unheld = unheld
	describe(op.Plan, taken)
	for _, c := range candidates {
		if c.err == nil && c.next != nil {
			c.advise(op.Plan, view)
		}
	}
	return op, nil
}

// pick returns the candidates that some names mean, with those that cannot be left free beside them.
func pick(all []*candidate, names []string) (picked []*candidate, _ error) {
	isNamed := func(c *candidate) bool { return slices.ContainsFunc(names, c.called) }
	for _, name := range names {
		if !slices.ContainsFunc(all, func(c *candidate) bool { return c.called(name) }) {
			return nil, fmt.Errorf("nothing is installed under the name %q; waybill doctor lists what is", name)
		}
	}
	for _, c := range all {
		isBeside := func(other *candidate) bool {
			return isNamed(other) && other.err == nil && other.site == c.site && other.Market == c.Market
		}
		if len(names) == 0 && !c.isStill || isNamed(c) || c.isPlugin() && c.market.binds(c.Name) && slices.ContainsFunc(all, isBeside) {
			picked = append(picked, c)
		}
	}
	return picked, nil
}

// binds reports whether a plugin would stop being updated, or loaded, if it were left out of a held marketplace.
func (m *market) binds(name string) bool {
	entry, root := lookUp(m.Listing, name)
	return m.Host == codex || picksSkills(m.Host, entry, root == ".")
}

// prepare returns the copies that a candidate needs written, or nil if its hold stands as it is.
func (j *Job) prepare(ctx context.Context, c *candidate) (*copies, error) {
	if c.Current == nil {
		v, err := c.found(ctx)
		if err == nil {
			err = j.resolve(ctx, c.hold, v)
		}
		if err != nil {
			return nil, err
		}
		return j.copy(ctx, c.hold, v, v)
	}
	stands := j.standingOf(c.hold).state == Held
	if stands && !j.user.Force {
		if err := c.edited(ctx); err != nil {
			return nil, err
		}
		return j.tighten(ctx, c.hold), nil
	}
	_, c.strays = c.differences(ctx, c.Current, true)
	if next, err := j.readCopies(ctx, c.hold, c.Current); err == nil {
		return next, nil
	}
	v, err := j.again(ctx, c.hold, c.Current)
	if err != nil {
		return nil, fmt.Errorf("its held copy cannot be made again, as %w; take the latest release with waybill update %s", err, c.Name)
	}
	replaced, _ := j.stored(ctx, c.hold, c.Current)
	return j.copy(ctx, c.hold, v, replaced)
}

// tighten returns a held plugin with the launches that can be held now and could not be before, or nil if there are none.
func (j *Job) tighten(ctx context.Context, h *hold) *copies {
	if len(h.Current.Floats) == 0 {
		return nil
	} else if differences, _ := h.differences(ctx, h.Current, true); len(differences) > 0 {
		return nil
	}
	v, err := j.stored(ctx, h, h.Current)
	if err != nil {
		return nil
	}
	if v.Found = true; j.resolve(ctx, h, v) != nil || len(v.Trees) == len(h.Current.Trees) {
		return nil
	}
	next, err := j.copy(ctx, h, v, v)
	if err != nil || len(next.Trees) <= len(h.Current.Trees) {
		return nil
	}
	next.Found = h.Current.Found
	return next
}

// found returns the version that the host has.
func (c *candidate) found(ctx context.Context) (*version, error) {
	v := &version{release: release{Found: true, Version: c.version}}
	if !c.isPlugin() {
		v.Content, v.files = digestOf(c.Launcher...), asSubject(c.Name, c.server, argvOf(c.server))
		return v, nil
	}
	entry, root := lookUp(c.market.Listing, c.Name)
	if entry == nil {
		return nil, errUnlisted
	} else if err := cmp.Or(places.CheckName(c.Name), places.CheckName(c.Market), places.CheckName(c.version)); err != nil {
		return nil, err
	}
	err := v.listAs(&c.market, entry, root)
	if err != nil {
		return nil, fmt.Errorf("%w, so no update could be reviewed", err)
	}
	if v.Source.Ref = c.commit; v.Source.Kind == source.NPM {
		v.Source.Ref = c.version
	}
	if v.files, err = installed.Read(ctx, c.dir, nil); err != nil {
		return nil, err
	}
	for _, e := range v.files.Entries() {
		if !e.Hashed() {
			return nil, fmt.Errorf("its %s cannot be copied", e.Path)
		} else if e.Type == snapshot.Symlink && !filepath.IsAbs(e.Target) && !filepath.IsLocal(filepath.Join(filepath.Dir(e.Path), e.Target)) {
			return nil, fmt.Errorf("its %s is a link that leads out of it", e.Path)
		}
	}
	v.Content = digestOf(v.files.Digest("."), v.additions())
	return v, nil
}

// take adds a candidate's hold to a change, or puts it in force again.
func (c *candidate) take(ch *change) {
	h := ch.hold(c.id())
	if c.isPlugin() {
		ch.divert(c.market)
	}
	if c.Current == nil {
		ch.Holds = slices.DeleteFunc(ch.Holds, func(other *hold) bool { return other == h })
		fresh := *c.hold
		if h, ch.Holds = &fresh, append(ch.Holds, &fresh); !h.isPlugin() {
			h.Written = map[string]string{}
		}
		if h.Shared != "" {
			ch.override(h, c.server)
		}
	}
	ch.strays = append(ch.strays, c.strays...)
	ch.activate(h, c.next)
	ch.addNotice(h.site)
}

func (c *candidate) advise(plan *evidence.Plan, view *change) {
	if c.Host == codex {
		advise(plan, codex, "trust the notice's hook when it asks, and a plugin's hooks again whenever its files change")
	}
	if c.market.Reserved && !view.canSeed(&c.market) {
		advise(plan, claude, fmt.Sprintf("it may call the location of %s corrupted; that is the hold, so do not remove the marketplace, which deletes its plugins' data", c.Market))
	}
}
