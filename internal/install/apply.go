package install

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/dirs"
	"github.com/waybill-dev/waybill/internal/base/ondisk"
	"github.com/waybill-dev/waybill/internal/install/journal"
)

// Apply carries out the plan, which the user accepted by a prompt, a flag or a policy. The job must hold its lock.
func (op *Operation) Apply(ctx context.Context, by string) error {
	j, plan := op.job, op.Plan
	if plan.Outcome == Unchanged {
		return nil
	}
	plan.Outcome = Refused
	if err := Refusal(plan); err != nil {
		return err
	}
	approval := &evidence.Approval{
		Class: evidence.Decided, By: by, Digest: plan.Subject.Digest, Time: time.Now().UTC().Format(time.RFC3339),
		Forced: len(plan.Losses) > 0, Policies: j.policies.Digests(),
	}
	apply := op.apply
	if apply == nil {
		apply = op.commit
	}
	if err := apply(ctx, approval); err != nil {
		return err
	}
	plan.Outcome, plan.Approval, plan.Verified = Applied, approval, true
	return nil
}

func (op *Operation) commit(ctx context.Context, approval *evidence.Approval) error {
	j, plan := op.job, op.Plan
	t, lossy, err := op.transaction(ctx, approval)
	if err != nil {
		return err
	}
	j.owners = nil
	defer j.store.Sweep(plan.Name)
	if op.next != nil {
		if err := j.store.SaveContent(op.next, op.content); err != nil {
			return fmt.Errorf("cannot store the new version in %s: %w; nothing was changed", dirs.Shorten(j.store.Dir), err)
		}
	}
	if err := op.backUp(lossy); err != nil {
		return fmt.Errorf("cannot save a copy of what would be lost: %w; nothing was changed", err)
	}
	return j.journal.Run(ctx, t)
}

func (op *Operation) transaction(ctx context.Context, approval *evidence.Approval) (*journal.Transaction, []lossyTarget, error) {
	t := &journal.Transaction{What: op.Plan.Operation + " of " + op.Plan.Name}
	for _, c := range op.changes {
		if c.target != nil {
			tree, err := op.content.Tree(c.target.Files, nil)
			if err != nil {
				return nil, nil, err
			}
			c.Fill = func(root *os.Root, name string) error {
				err := ondisk.Write(ctx, root, name, tree.Entries(), slices.Concat(c.target.Folders, tree.Folders()))
				for _, p := range c.carried {
					err = cmp.Or(err, ondisk.Copy(filepath.Join(c.Abs(), p), filepath.Join(c.Root, name, p)))
				}
				return err
			}
		}
		t.Steps = append(t.Steps, c.Step)
	}
	shared, err := op.editSettings()
	if err != nil {
		return nil, nil, err
	}
	if len(shared.losses) > 0 && !op.job.Force {
		return nil, nil, fmt.Errorf("%s changed after the plan was made; run the command again", shared.losses[0].Path)
	}
	lock, err := op.editLock()
	if err != nil {
		return nil, nil, err
	}
	t.Steps = slices.Concat(t.Steps, shared.steps, lock.steps)

	made := shared.made
	made.Folders = slices.DeleteFunc(made.Folders, func(folder string) bool { _, err := os.Lstat(folder); return err != nil })
	for _, step := range t.Steps {
		if step.Before == "" {
			made.Folders = append(made.Folders, step.Missing()...)
		}
	}
	made.Folders = slices.Compact(slices.Sorted(slices.Values(made.Folders)))
	t.Prune = slices.Concat(made.Folders, op.prune)

	if op.next != nil {
		op.next.Approval, op.next.Previous = approval, nil
		switch {
		case op.old == nil:
		case maps.Equal(op.old.Pin.Paths, op.next.Pin.Paths) || op.old.View.Digest() == op.next.View.Digest():
			op.next.Previous = op.old.Previous
		case op.old.View != nil:
			previous := *op.old
			previous.Previous, op.next.Previous = nil, &previous
		}
	}
	state := &edits{}
	if err := cmp.Or(state.rewriteState(op.job.store.Path(op.Plan.Name), op.next, op.next != nil), state.rewriteState(op.job.store.MadePath(), made, true)); err != nil {
		return nil, nil, err
	}
	t.Steps = append(t.Steps, state.steps...)
	t.Note, err = json.Marshal(op.event(approval))
	return t, slices.Concat(op.lossy, shared.lossy), err
}

// backUp copies each target that holds a loss, whole, to a new folder.
func (op *Operation) backUp(lossy []lossyTarget) error {
	if len(lossy) == 0 {
		return nil
	}
	var all []journal.Saved
	for _, target := range lossy {
		all = append(all, journal.Saved{From: target.location.Abs(), Place: strings.TrimLeft(target.place, "~$")})
	}
	dir, err := op.job.BackUp(op.Plan.Name, all)
	if err != nil {
		return err
	}
	if op.Plan.Backup = dirs.Shorten(dir); !strings.HasPrefix(op.Plan.Backup, "~") {
		op.Plan.Backup = "$XDG_STATE_HOME/waybill/backups/" + filepath.Base(dir)
	}
	op.job.Say("saved a copy of what is replaced in %s", dirs.Shorten(dir))
	return nil
}
