package install

import (
	"context"
	"encoding/json"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/formats/policy"
	"github.com/waybill-dev/waybill/internal/install/journal"
)

// Custom returns an operation that another package plans and applies, under the job's lock, journal and policies.
func (j *Job) Custom(operation string, apply func(context.Context, *evidence.Approval) error) *Operation {
	op := j.operation(operation)
	op.apply, op.Plan.Copy.Complete = apply, true
	return op
}

// Commit runs the transaction of a custom operation, and writes its events to the ledger.
func (j *Job) Commit(ctx context.Context, t *journal.Transaction, events []Event) (err error) {
	if t.Note, err = json.Marshal(Event{Parts: events}); err != nil {
		return err
	}
	return j.journal.Run(ctx, t)
}

// BackUp saves what an operation would lose, and returns the folder.
func (j *Job) BackUp(label string, all []journal.Saved) (string, error) {
	return j.journal.BackUp(label, all)
}

// Rules returns the policies in force.
func (j *Job) Rules() policy.Set { return j.policies }

// Measure counts a tree as the copy that an operation makes.
func (op *Operation) Measure(tree *snapshot.Snapshot) {
	op.job.measure(op.Plan, tree, ".")
	op.Plan.Copy.Complete, op.Plan.Copy.StopReason = true, nil
}

// Alone returns a folder of a source as it would stand at a destination.
func Alone(snap *snapshot.Snapshot, folder string, withLinks bool) (*snapshot.Snapshot, error) {
	omit := func(p string) bool { return !withLinks && snap.Get(p) != nil && snap.Get(p).Type == snapshot.Symlink }
	g, err := gather(snap, folder, omit, snapshot.DefaultLimits.Entries)
	if err != nil {
		return nil, err
	}
	return g.tree(), nil
}
