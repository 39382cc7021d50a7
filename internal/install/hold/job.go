package hold

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/dirs"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/host/places"
	"github.com/waybill-dev/waybill/internal/inspect"
	"github.com/waybill-dev/waybill/internal/inspect/impact"
	"github.com/waybill-dev/waybill/internal/install"
	"github.com/waybill-dev/waybill/internal/install/installed"
	"github.com/waybill-dev/waybill/internal/install/journal"
)

// The operations, beside those that an install has too.
const (
	OpHold   = "hold"
	OpUnhold = "unhold"
	OpSkip   = "skip"
)

// Job changes what is held. It works under the lock and the journal of the user's scope.
type Job struct {
	*Holds
	user  *install.Job
	hosts []string
	// seen holds the holds whose latest release a plan has shown.
	seen map[*hold]bool
}

// Any reports whether anything is held, or waits to be pruned.
func Any() bool {
	file, _ := statePath(holdsFile)
	return exists(file) || new(state).unrecorded() != ""
}

// NewJob returns a job for some hosts, or for all. It writes nothing.
func NewJob(ctx context.Context, user *install.Job, hosts []string) (*Job, error) {
	if _, err := loadState(); err != nil {
		return nil, err
	}
	options := installed.Options{Source: user.Source, Hosts: hosts, Timeout: 10 * time.Minute}
	// A marketplace is larger than the one package that an install copies, and several are fetched at once.
	options.Source.Limits.Entries, options.Source.Progress = max(options.Source.Limits.Entries, snapshot.DefaultLimits.Entries), nil
	holds, err := Find(ctx, options)
	return &Job{Holds: holds, user: user, hosts: hosts, seen: map[*hold]bool{}}, err
}

// Close brings the notice up to date, and if the job holds the lock, prunes old copies.
func (j *Job) Close(ctx context.Context, isLocked bool) error {
	err := j.remember(context.WithoutCancel(ctx), func(h *hold) bool { return j.seen[h] })
	if isLocked {
		err = cmp.Or(err, prune(processes()))
	}
	return err
}

func siteOf(hostName string) site {
	user, _ := places.User()
	h, err := places.Lookup(hostName)
	folder, _ := user.Abs(user.Folder(h))
	if err != nil {
		folder, _ = dirs.State()
	}
	return site{hostName, placeOf(folder)}
}

func (j *Job) covers(hostName string) bool {
	return len(j.hosts) == 0 || slices.Contains(j.hosts, hostName)
}

// named returns the holds that some names mean, or all of them.
func (j *Job) named(names ...string) (holds []*hold, _ error) {
	for _, h := range j.Holds.Holds {
		if j.covers(h.Host) && (len(names) == 0 || slices.ContainsFunc(names, h.called)) {
			holds = append(holds, h)
		}
	}
	for _, name := range names {
		if !slices.ContainsFunc(holds, func(h *hold) bool { return h.called(name) }) {
			return nil, fmt.Errorf("%q is not held; waybill doctor lists what is, and waybill hold %s holds it", name, name)
		}
	}
	return holds, nil
}

// Has reports whether something is held under a name.
func (j *Job) Has(name string) bool {
	_, err := j.named(name)
	return err == nil
}

// Target is one hold that an operation can be planned for.
type Target struct {
	Name string
	*hold
}

// Targets returns the holds of a name, which several hosts can have, or all of them.
func (j *Job) Targets(names ...string) (targets []Target, err error) {
	holds, err := j.named(names...)
	for _, h := range holds {
		if j.standingOf(h).state != gone {
			targets = append(targets, Target{j.label(h), h})
		}
	}
	if err == nil && len(names) > 0 && len(targets) == 0 {
		err = fmt.Errorf("%s is no longer installed; waybill unhold %[1]s ends its hold", names[0])
	}
	return targets, err
}

func (j *Job) try(ctx context.Context, edit func(*change)) (*change, error) {
	c, err := newChange(ctx)
	if err != nil {
		return nil, err
	}
	edit(c)
	return c, c.finish()
}

// plan returns the operation that makes an edit, with what that writes.
func (j *Job) plan(ctx context.Context, operation, name string, edit func(*change)) (*install.Operation, error) {
	c, err := j.try(ctx, edit)
	if err != nil {
		return nil, err
	}
	var op *install.Operation
	op = j.user.Custom(operation, func(ctx context.Context, approval *evidence.Approval) error {
		c, err := j.try(ctx, edit)
		if err != nil {
			return err
		}
		if op.Plan.Backup, err = j.saveStrays(c.strays); err != nil {
			return fmt.Errorf("cannot save a copy of what would be lost: %w; nothing was changed", err)
		}
		for i := range c.events {
			c.events[i].Approval = *approval
		}
		return j.user.Commit(ctx, &journal.Transaction{What: strings.TrimSuffix(operation+" of "+name, " of "), Steps: c.steps}, c.events)
	})
	plan := op.Plan
	plan.Name, plan.Subject.Digest = name, digestOf()
	for _, step := range c.steps {
		if filepath.Base(step.Path) != holdsFile {
			plan.Writes = append(plan.Writes, evidence.PlanWrite{Path: j.Shown(step.Abs()), Action: step.Action()})
		}
	}
	for _, setting := range c.settings {
		setting.Path, setting.Key = j.Shown(setting.Path), slices.Clone(setting.Key)
		for i, part := range setting.Key {
			if filepath.IsAbs(part) {
				setting.Key[i] = dirs.Shorten(j.Shown(part))
			}
		}
		plan.Settings = append(plan.Settings, setting)
	}
	if len(c.steps) == 0 {
		plan.Outcome = install.Unchanged
	}
	return op, nil
}

// describe lists some holds in a plan, each at a release.
func describe(plan *evidence.Plan, holds map[*hold]*release) {
	var digests []string
	for _, h := range slices.SortedFunc(maps.Keys(holds), func(a, b *hold) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Host+a.id(), b.Host+b.id()))
	}) {
		r := holds[h]
		plan.Holds = append(plan.Holds, evidence.PlanHold{Name: h.key(), Kind: h.kind(), Host: h.Host, Version: r.Version, Digest: r.Digest})
		plan.Hosts, digests = inspect.Union(plan.Hosts, []string{h.Host}), append(digests, r.Digest)
		if plan.Subject.Digest = digestOf(digests...); len(holds) == 1 {
			plan.Subject = r.origin(h)
			plan.Name, plan.Version, plan.Subject.PluginID, plan.Subject.Version, plan.Subject.Digest = h.Name, r.Version, h.Name, r.Version, r.Digest
		}
		for _, what := range slices.Sorted(maps.Keys(r.Floats)) {
			if plan.Operation == OpHold || plan.Operation != OpSkip && (h.Current == nil || h.Current.Floats[what] == "") {
				plan.Unheld = append(plan.Unheld, evidence.PlanNote{Code: "launch-not-held", Host: h.Host, Path: h.Name, Detail: what + " can still change, as " + r.Floats[what]})
			}
		}
	}
	plan.Impact = impact.Removal(plan)
}

// advise adds what the user has to know or do afterwards.
func advise(plan *evidence.Plan, hostName, detail string) {
	if note := (evidence.PlanNote{Code: "restart", Host: hostName, Detail: detail}); !slices.Contains(plan.Impact.Restarts.Items, note) {
		plan.Impact.Restarts.Items = append(plan.Impact.Restarts.Items, note)
	}
}

func (j *Job) saveStrays(files []string) (shown string, _ error) {
	if len(files) == 0 {
		return "", nil
	}
	var all []journal.Saved
	for _, file := range files {
		all = append(all, journal.Saved{From: file, Place: strings.TrimLeft(strings.ReplaceAll(string(placeOf(file)), ":", ""), "~")})
	}
	dir, err := j.user.BackUp("held", all)
	if err != nil {
		return "", err
	}
	return j.Shown(dir), nil
}
