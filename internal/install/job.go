// Package install plans a change to what a scope has installed, and applies exactly that plan.
//
// Planning reads a source once, into a snapshot, and writes nothing. Applying writes
// that snapshot in one journalled transaction with the host's settings, the lock
// file and the record, and fails if a destination is no longer as the plan saw it.
package install

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/dirs"
	"github.com/waybill-dev/waybill/internal/base/ondisk"
	"github.com/waybill-dev/waybill/internal/base/parallel"
	"github.com/waybill-dev/waybill/internal/base/version"
	"github.com/waybill-dev/waybill/internal/formats/policy"
	"github.com/waybill-dev/waybill/internal/formats/record"
	"github.com/waybill-dev/waybill/internal/host/places"
	"github.com/waybill-dev/waybill/internal/inspect/deps"
	"github.com/waybill-dev/waybill/internal/install/journal"
	"github.com/waybill-dev/waybill/internal/ledger/effect"
	"github.com/waybill-dev/waybill/internal/source"
)

// The operations.
const (
	OpInstall   = "install"
	OpUpdate    = "update"
	OpRollback  = "rollback"
	OpUninstall = "uninstall"
	OpAdopt     = "adopt"
)

// The outcomes of a plan.
const (
	Planned   = "planned"
	Unchanged = "unchanged"
	Applied   = "applied"
	Refused   = "refused"
)

// The limits of a copy plan, unless raised.
const (
	DefaultMaxEntries = 10_000
	DefaultMaxDepth   = 64
)

// Options control a job.
type Options struct {
	// Source's limits on entries and depth are those of the copy plan.
	Source source.Options
	// Policies names policy files beside the user's and the project's.
	Policies []string
	// Force goes ahead despite losses, after saving a copy.
	Force bool
	// Excerpts and Patch add source text to the report, as in a review.
	Excerpts, Patch bool
	// Record, if set, writes each committed change to the ledger. After a crash it may be called twice.
	Record func(context.Context, []effect.Entry) error
	// Say, if set, is told of waiting and of recovery.
	Say func(format string, args ...any)
	// Checkpoint is handed to the journal.
	Checkpoint func() error
	// Disk says what the destination cannot hold. It is this system's by default.
	Disk *ondisk.Limits
}

// Job works in one scope.
type Job struct {
	Options
	scope    places.Scope
	store    record.Store
	journal  *journal.Journal
	lockPath string
	policies policy.Set
	fetcher  *deps.Fetcher
	readings parallel.Memo[source.Address, *reading]

	lockRead, lockWritten parsedLock
	// owners is nil until a plan needs it, and again after a change.
	owners *owners
}

// NewJob returns a job. It writes nothing.
func NewJob(scope places.Scope, options Options) (*Job, error) {
	j := &Job{Options: options, scope: scope, fetcher: deps.New(options.Source)}
	state, err := dirs.State()
	if err != nil {
		return nil, err
	}
	own, err := scope.StateDir()
	if err != nil {
		return nil, err
	}
	if j.store, err = record.Open(scope); err != nil {
		return nil, err
	}
	if j.Disk == nil {
		j.Disk = ondisk.LimitsHere()
	}
	if j.lockPath, err = scope.LockFile(); err != nil {
		return nil, err
	}
	if j.Say == nil {
		j.Say = func(string, ...any) {}
	}
	j.journal = &journal.Journal{Dir: own, Backups: filepath.Join(state, "backups"), Committed: j.committed, Say: j.Say, Checkpoint: j.Checkpoint}
	j.policies, err = policy.Load(scope.Project, options.Policies)
	return j, err
}

// Lock takes the scope for this process, and recovers from an interrupted operation. Apply needs it.
func (j *Job) Lock(ctx context.Context, who string) (unlock func(), err error) {
	if unlock, err = j.journal.Lock(ctx, who); err != nil {
		return nil, err
	}
	j.owners = nil
	if j.store, err = record.Claim(j.scope); err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// Busy reports whether an operation is under way or was interrupted, so that only Lock makes the scope fit to read.
func (j *Job) Busy() bool { return j.journal.Pending() }

// Names lists what the lock file pins, and what is installed here without being in it.
func (j *Job) Names() (pinned, others []string, err error) {
	lock, err := j.pins()
	if err != nil {
		return nil, nil, err
	}
	others, err = j.store.Names()
	return lock.Names(), slices.DeleteFunc(others, func(name string) bool { _, isPinned := lock.Packages[name]; return isPinned }), err
}

// installed returns what a name has installed, or nil. Where a checkout brought the
// lock file and the files but no record, those that match their pins count as its own.
func (j *Job) installed(ctx context.Context, name string) (*record.Install, error) {
	lock, err := j.pins()
	if err != nil {
		return nil, err
	}
	install, err := j.store.Get(name)
	pin, pinned := lock.Packages[name]
	if err != nil || install != nil || !pinned {
		return install, err
	}
	install = &record.Install{Format: record.Version, Name: name, Pin: pin}
	install.Subject = evidence.Subject{Digest: pin.Digest, Commit: pin.Commit, Integrity: pin.Integrity, PluginID: name, Version: pin.Version}
	for _, place := range slices.Sorted(maps.Keys(pin.Paths)) {
		location, err := j.scope.Resolve(place)
		if err != nil {
			return nil, err
		}
		files, _, err := ondisk.Scan(ctx, location.Abs())
		if err != nil {
			return nil, err
		}
		target := record.Target{Place: place, Hosts: pin.Hosts, Kind: kindTree}
		added := addedByNPM(location.Abs(), files, nil)
		files = slices.DeleteFunc(files, isLitter)
		for _, own := range []ondisk.Files{files, slices.DeleteFunc(slices.Clone(files), func(f ondisk.File) bool { return added(f) != "" })} {
			if own.Digest() == pin.Paths[place] {
				target.Files = own
			}
		}
		install.Targets = append(install.Targets, target)
	}
	return install, nil
}

func isLitter(f ondisk.File) bool { return ondisk.Litter(f.Path) }

// mustBeInstalled is installed for operations that need something to act on.
func (j *Job) mustBeInstalled(ctx context.Context, name string) (*record.Install, error) {
	install, err := j.installed(ctx, name)
	if install != nil || err != nil {
		return install, err
	}
	pinned, others, _ := j.Names()
	hint := "for the user's own folders add --user"
	if j.scope.IsUser() {
		hint = "for a project leave out --user"
	}
	if names := append(pinned, others...); len(names) > 0 {
		hint = "it has " + listed(names) + "; " + hint
	}
	return nil, fmt.Errorf("%q is not installed by waybill in the %s scope; %s", name, j.scope, hint)
}

func listed(names []string) string { return Listed(names, 20) }

// Listed joins a few names, and counts the rest.
func Listed(names []string, most int) string {
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

func (j *Job) newPlan(operation string) *evidence.Plan {
	return &evidence.Plan{
		Header: version.Header("plan"), Operation: operation, Scope: j.scope.String(), Outcome: Planned,
		Hosts: []string{}, Targets: []evidence.PlanTarget{}, Writes: []evidence.PlanWrite{}, Settings: []evidence.SettingChange{},
		Losses: []evidence.Loss{}, Remains: []string{}, Blockers: []evidence.PlanNote{},
		Copy: j.newCopy("stored-snapshot"),
	}
}

// Refusal returns the error that says why a plan cannot be applied, or nil.
func Refusal(plan *evidence.Plan) error {
	if len(plan.Blockers) == 0 {
		return nil
	}
	first := plan.Blockers[0]
	if first.Path != "" {
		return fmt.Errorf("%s: %s", first.Path, first.Detail)
	}
	return errors.New(first.Detail)
}
