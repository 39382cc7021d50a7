package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/ondisk"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/formats/lockfile"
	"github.com/waybill-dev/waybill/internal/formats/record"
	"github.com/waybill-dev/waybill/internal/host/fabric"
	"github.com/waybill-dev/waybill/internal/host/places"
	"github.com/waybill-dev/waybill/internal/inspect/impact"
	"github.com/waybill-dev/waybill/internal/source"
)

// Operation is a plan with everything needed to apply it.
type Operation struct {
	Plan *evidence.Plan
	job  *Job
	// old and next are the installed version and the one to come. Either may be nil.
	old, next *record.Install
	content   record.Content
	// view is what next delivers, as it is read.
	view  *snapshot.Snapshot
	notes []evidence.PlanNote
	// namesake is set when old is another package of the same name, and reproducing when the lock file dictates next.
	namesake, reproducing bool
	// sourceDir is set for a source that is a folder.
	sourceDir string
	changes   []change
	// lossy lists the targets that hold a loss.
	lossy []lossyTarget
	prune []string
	// apply is set for an operation that another package planned.
	apply func(context.Context, *evidence.Approval) error
}

// ErrNotReproduced reports a source that no longer holds what the lock file pins.
var ErrNotReproduced = errors.New("the lock file cannot be reproduced")

// Request says what to install.
type Request struct {
	Source string
	// Only picks a package from a source of many.
	Only string
	// Hosts is empty for those that the package is installed for already, or else that the user has.
	Hosts []string
	// Profile and Descriptor are for DSH: the profile to join, and what its host offers.
	Profile    string
	Descriptor *fabric.Descriptor
}

func (j *Job) operation(name string) *Operation { return &Operation{job: j, Plan: j.newPlan(name)} }

// Install plans to install a source.
func (j *Job) Install(ctx context.Context, request Request) (*Operation, error) {
	from, err := j.locate(request.Source, j.Source.Dir)
	if err != nil {
		return nil, err
	}
	op := j.operation(OpInstall)
	p, err := op.fetch(ctx, from, lockfile.Entry{Only: request.Only}, "")
	if p == nil {
		return op.incomplete(err)
	}
	if isForDSH(p, request.Hosts) {
		return op, op.planForDSH(ctx, p, from, request)
	} else if request.Profile != "" || request.Descriptor != nil {
		return nil, errors.New("a profile and a host descriptor are for --host dsh")
	}
	if op.old, err = j.installed(ctx, op.next.Name); err != nil {
		return nil, err
	}
	hosts := request.Hosts
	if old := op.old; old != nil {
		known := cmp.Or(old.Local, old.Pin.Source)
		same := sameOrigin(known, cmp.Or(from.local, from.pinned)) || known == from.pinned || old.Pin.Digest == op.next.Pin.Digest
		if op.namesake = !same && known != ""; !op.namesake {
			hosts = append(slices.Clone(hosts), old.Pin.Hosts...)
		}
	}
	if err := op.deliver(p, hosts); err != nil {
		return nil, err
	}
	return op, op.finish(ctx)
}

// Update plans to install what a package's source now holds, or what another address does.
func (j *Job) Update(ctx context.Context, name, to string) (*Operation, error) {
	op := j.operation(OpUpdate)
	var err error
	if op.old, err = j.mustBeInstalled(ctx, name); err != nil {
		return nil, err
	}
	lock, err := j.pins()
	if err != nil {
		return nil, err
	}
	// A merge may have moved the lock file ahead of this machine's record.
	pin, pinned := lock.Packages[name]
	if !pinned {
		pin = op.old.Pin
	}
	from, err := j.recall(name, pin, op.old.Local)
	if to != "" {
		from, err = j.locate(to, j.Source.Dir)
	}
	if err != nil {
		return nil, err
	}
	p, err := op.fetch(ctx, from, lockfile.Entry{Only: pin.Only}, name)
	if p == nil {
		return op.incomplete(err)
	}
	if err := op.deliver(p, pin.Hosts); err != nil {
		return nil, err
	}
	if next := op.next.Pin; to == "" && next.Digest == pin.Digest && maps.Equal(next.Paths, op.old.Pin.Paths) && maps.Equal(next.Paths, pin.Paths) {
		if from.Ref != "" {
			j.Say("%s follows %s; for a later tag or version, add --to SOURCE", name, pin.Source)
		}
		op.describe()
		op.Plan.Impact, op.Plan.Outcome, op.Plan.Blockers = impact.Blank(evidence.NotApplicable, ""), Unchanged, op.Plan.Blockers[:0]
		return op, nil
	}
	return op, op.finish(ctx)
}

// Reproduce plans to install exactly what the lock file pins for a name.
func (j *Job) Reproduce(ctx context.Context, name string) (*Operation, error) {
	op := j.operation(OpInstall)
	op.reproducing = true
	lock, err := j.pins()
	if err != nil {
		return nil, err
	}
	if op.old, err = j.mustBeInstalled(ctx, name); err != nil {
		return nil, err
	}
	pin := lock.Packages[name]
	if op.restoreStored(pin) {
		return op, op.finish(ctx)
	}
	if pin.Adopted && pin.Digest == "" {
		for _, target := range op.old.Targets {
			if target.Files.Digest() != pin.Paths[target.Place] {
				return nil, fmt.Errorf("%s was adopted and matched no source, so %s cannot be reproduced; update or uninstall it", name, target.Place)
			}
		}
		op.next = op.old
		op.describe()
		op.Plan.Impact, op.Plan.Outcome = impact.Blank(evidence.NotApplicable, ""), Unchanged
		return op, nil
	}
	from, err := j.recall(name, pin, op.old.Local)
	if err != nil {
		return nil, err
	}
	p, err := op.fetch(ctx, from, pin, name)
	if p == nil {
		return op.incomplete(err)
	}
	if err := op.deliver(p, pin.Hosts); err != nil {
		return nil, err
	}
	if next := op.next.Pin; next.Digest != pin.Digest || next.Integrity != pin.Integrity || !maps.Equal(next.Paths, pin.Paths) {
		return nil, fmt.Errorf("%w: %s no longer gives the bytes pinned for %s; review the change with waybill update %s", ErrNotReproduced, pin.Source, name, name)
	}
	op.next.Pin = pin
	return op, op.finish(ctx)
}

// restoreStored makes the installed version the next one too, if it is what is pinned and its bytes are stored.
func (op *Operation) restoreStored(pin lockfile.Entry) bool {
	if !reflect.DeepEqual(op.old.Pin, pin) {
		return false
	}
	return op.restore(op.old) == nil
}

func (op *Operation) restore(version *record.Install) error {
	content, err := op.job.store.LoadContent(version)
	if err != nil {
		return err
	}
	view, err := content.Snapshot(version)
	if err != nil {
		return err
	}
	next := *version
	next.Targets, next.Settings, next.Previous = slices.Clone(next.Targets), version.SettingsIn(op.job.scope), nil
	op.next, op.content, op.view = &next, content, view
	op.Measure(view)
	if from, err := op.job.recall(next.Name, next.Pin, next.Local); err == nil {
		if err := op.job.policies.CheckSource(append(lockfile.Spellings(from.Address), from.pinned)); err != nil {
			op.block("policy-denied", "", "%v", err)
		}
	}
	if via, err := source.Parse(next.Pin.Via); err == nil {
		if err := op.job.policies.CheckSource(lockfile.Spellings(via)); err != nil {
			op.block("policy-denied", "", "%v", err)
		}
	}
	return nil
}

// Rollback plans to restore the previous version from the state folder.
func (j *Job) Rollback(ctx context.Context, name string) (*Operation, error) {
	op := j.operation(OpRollback)
	var err error
	if op.old, err = j.mustBeInstalled(ctx, name); err != nil {
		return nil, err
	}
	if op.old.Previous == nil {
		return nil, fmt.Errorf("%s has no previous version on this machine; install one with waybill update %s --to SOURCE", name, name)
	}
	if err := op.restore(op.old.Previous); err != nil {
		return nil, fmt.Errorf("cannot restore the previous version of %s: %w; install it with waybill update %s --to SOURCE", name, err, name)
	}
	return op, op.finish(ctx)
}

// Uninstall plans to remove what waybill wrote for a name.
func (j *Job) Uninstall(ctx context.Context, name string) (*Operation, error) {
	op := j.operation(OpUninstall)
	var err error
	if op.old, err = j.mustBeInstalled(ctx, name); err != nil {
		return nil, err
	}
	return op, op.finish(ctx)
}

// fetch reads a source and picks the package. want gives the name to pick and any pins.
// It returns no placer, and no error, if the copy plan is incomplete.
func (op *Operation) fetch(ctx context.Context, from origin, want lockfile.Entry, name string) (*placer, error) {
	j := op.job
	if err := j.policies.CheckSource(append(lockfile.Spellings(from.Address), from.pinned)); err != nil {
		return nil, err
	}
	op.sourceDir, _ = j.localFolder(from.Address)
	op.next = &record.Install{Format: record.Version, Local: from.local, Pin: lockfile.Entry{Source: from.pinned, Only: want.Only, Via: want.Via}}
	p := &placer{scope: j.scope, install: op.next, pinned: want.Paths, content: record.Content{}, view: map[string]*snapshot.Entry{}}
	var err error
	if want.Via == "" {
		if ok, err := op.open(ctx, p, lockfile.PinnedTo(from.Address, want), want.Only, name); !ok {
			return nil, err
		}
		// Only the repository can say where a pasted address's branch ends, and a commit can be pinned only after that.
		if from.RefSpansPath {
			op.next.Pin.Source = source.Address{Kind: source.Git, Location: from.Location, Ref: p.snap.Origin.Ref, Subdir: p.snap.Origin.Subdir}.String()
		}
	}
	if p.Package == nil {
		var via source.Address
		if via, err = source.Parse(want.Via); want.Via == "" {
			via, err = lockfile.ListedAddress(p.entry)
			op.next.Pin.Only = p.entry.Get("name").Str()
		} else if err == nil && !via.IsRemote() {
			err = fmt.Errorf("the lock file's %q is not a remote source", want.Via)
		}
		if err == nil {
			err = j.policies.CheckSource(lockfile.Spellings(via))
		}
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(entryComponents, func(key string) bool { return p.entry.Get(key) != nil }) {
			op.notes = append(op.notes, entryNotCarried)
		}
		op.next.Pin.Via, name = via.String(), cmp.Or(name, op.next.Pin.Only)
		if ok, err := op.open(ctx, p, lockfile.PinnedTo(via, want), ".", name); !ok {
			return nil, err
		}
	}
	op.next.Name = cmp.Or(name, folderName(p.Name, p.snap.Name))
	if err := places.CheckName(op.next.Name); err != nil {
		return nil, err
	}
	subject := op.Plan.Subject
	subject.PluginID, subject.Version, subject.ManifestSchema, subject.APIRange = p.Name, p.Version, p.Schema, p.APIRange
	pin := &op.next.Pin
	pin.Version, pin.Commit, pin.Release, pin.Integrity, pin.Digest = p.Version, subject.Commit, subject.PackageVersion, subject.Integrity, subject.Digest
	if p.Root != "." {
		pin.Digest = p.snap.Digest(p.snap.Resolve(p.Root).Path)
	}
	op.next.Subject, op.Plan.Subject, op.Plan.Name = subject, subject, op.next.Name
	if j.measure(op.Plan, p.snap, p.snap.Resolve(p.Root).Path); !op.Plan.Copy.Complete {
		return nil, nil
	}
	p.room = op.Plan.Copy.MaxEntries
	return p, nil
}

// open reads an address and picks from it. A source that has come to hold many packages is asked for the installed name.
func (op *Operation) open(ctx context.Context, p *placer, address source.Address, only, installed string) (ok bool, err error) {
	read := op.job.readOnce(ctx, address)
	op.Plan.Copy, op.Plan.PackedAlternative, op.Plan.Subject = read.Copy, read.PackedAlternative, read.Subject
	if p.catalogue = read.catalogue; p.catalogue == nil || read.err != nil {
		return false, read.err
	}
	if p.picked, err = p.pick(only); err != nil && installed != "" && (only == "" || only == ".") {
		p.picked, err = p.pick(installed)
	}
	if err == nil && only == "." && p.Package == nil {
		err = errNothingToInstall
	}
	return err == nil, err
}

// incomplete ends a plan whose scan passed a limit, unless the scan failed.
func (op *Operation) incomplete(err error) (*Operation, error) {
	if err != nil {
		return nil, err
	}
	copied := op.Plan.Copy
	if *copied.StopReason == entryLimit {
		op.block("incomplete-plan", "", "the plan is incomplete, as the source has more than %d entries; raise --max-entries", copied.MaxEntries)
	} else {
		op.block("incomplete-plan", "", "the plan is incomplete, as the source has more than %d levels; raise --max-depth", copied.MaxDepth)
	}
	op.Plan.Impact = impact.Blank(evidence.Unknown, "the source was not read to its end")
	return op, nil
}

func (op *Operation) block(code, path, format string, args ...any) {
	op.Plan.Blockers = append(op.Plan.Blockers, evidence.PlanNote{Code: code, Path: path, Detail: fmt.Sprintf(format, args...)})
}

func (op *Operation) note(code, path, detail string) {
	op.notes = append(op.notes, evidence.PlanNote{Code: code, Path: path, Detail: detail})
}

func (op *Operation) deliver(p *placer, hosts []string) error {
	if err := p.place(hosts); err != nil {
		return err
	}
	op.view = snapshot.Compose(p.view, nil, op.job.Source.Limits)
	op.view.Name, op.view.Origin, op.view.Lone = op.next.Name, op.next.Subject, p.snap.Lone
	op.content, op.notes, op.next.View = p.content, append(op.notes, p.notes...), ondisk.Describe(op.view.Entries())
	op.next.Pin.Paths = pathsOf(op.next.Targets)
	if !op.reproducing {
		op.refuseHollow(p)
	}
	return op.fitToDisk()
}

func pathsOf(targets []record.Target) map[string]string {
	paths := map[string]string{}
	for _, target := range targets {
		paths[target.Place] = target.Files.Digest()
	}
	return paths
}
