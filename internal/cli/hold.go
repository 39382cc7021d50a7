package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/host/places"
	"github.com/waybill-dev/waybill/internal/install"
	"github.com/waybill-dev/waybill/internal/install/hold"
)

func (a *app) holdCommand() *cobra.Command {
	flags := changeFlags{scope: scopeFlags{user: true}}
	cmd := &cobra.Command{
		Use:   "hold [NAME...]",
		Short: "Keep updates back until you have reviewed them",
		Long: `Keep the plugins of Claude Code and Codex, and the servers that npx or uvx start,
on the bytes that they have now. With no name, hold them all. It shows its plan
and asks, and names what cannot be held. Run it again to hold what is new, or to
mend a hold that was displaced.

From then on waybill review shows what is waiting, and waybill update, skip and
rollback decide on it. waybill unhold gives updating back to the host.

` + changeExitCodes + `
  1  some of what was named is held, and some cannot be`,
		Example: "  waybill hold\n  waybill hold superpowers playwright --host claude --yes",
		RunE: func(cmd *cobra.Command, names []string) error {
			return a.changeHolds(cmd, &flags, func(r *changeRun, job *hold.Job) error {
				op, err := job.Hold(r.ctx, names)
				if err := r.one(op, err); err != nil {
					return err
				}
				switch isUnheld := slices.ContainsFunc(op.Plan.Unheld, func(n evidence.PlanNote) bool { return n.Code == "not-held" }); {
				case len(names) == 0 || !isUnheld || r.dryRun:
					return nil
				case len(op.Plan.Holds) > 0:
					return exitDiffers
				}
				return errors.New(strings.Join(names, ", ") + " cannot be held: " + op.Plan.Unheld[0].Detail)
			})
		},
	}
	a.registerHold(cmd, &flags)
	cmd.Flags().Lookup("force").Usage = "also restore a held copy whose files have changed, after saving the changes"
	return cmd
}

func (f *changeFlags) registerHeldHosts(cmd *cobra.Command) {
	cmd.Flags().Var((*hostList)(&f.hosts), "host", "act only on what is held for the host `NAME`")
}

// registerHold adds the flags of the commands that act on holds alone, which are the user's.
func (a *app) registerHold(cmd *cobra.Command, f *changeFlags) {
	a.registerPlan(cmd, f)
	f.registerFetch(cmd)
	f.registerHeldHosts(cmd)
}

func (a *app) changeHolds(cmd *cobra.Command, f *changeFlags, work func(*changeRun, *hold.Job) error) error {
	return a.change(cmd, f, func(r *changeRun) error {
		return r.holding(r.job, func(job *hold.Job) error { return work(r, job) })
	})
}

func (r *changeRun) holding(user *install.Job, work func(*hold.Job) error) error {
	job, err := hold.NewJob(r.ctx, user, r.hosts)
	if err != nil {
		return err
	}
	outcome := work(job)
	if err := job.Close(r.ctx, !r.dryRun); err != nil {
		r.note("the notice and the old copies were not brought up to date: %v", err)
	}
	return outcome
}

// withHolds runs work with the user's scope taken too. Its job is nil if nothing is held, or only the project was asked for.
func (r *changeRun) withHolds(work func(*hold.Job) error) error {
	ifAny := func(user *install.Job) error {
		if !hold.Any() {
			return work(nil)
		}
		return r.holding(user, work)
	}
	if r.scope.user {
		return ifAny(r.job)
	}
	scope, err := places.User()
	if err != nil {
		return err
	}
	user, err := install.NewJob(scope, r.options)
	if err != nil {
		return err
	} else if r.scope.project || !hold.Any() && !user.Busy() {
		return work(nil)
	}
	return r.locked(user, func() error { return ifAny(user) })
}

// ownOrHeld acts on what waybill installed under a name in this scope, or else on what is held under it.
func (r *changeRun) ownOrHeld(name string, own func() error, held func(*hold.Job, []hold.Target) error) error {
	if pinned, others, err := r.job.Names(); err != nil || slices.Contains(append(pinned, others...), name) {
		return own()
	}
	return r.withHolds(func(job *hold.Job) error {
		if job == nil || !job.Has(name) {
			return own()
		}
		targets, err := job.Targets(name)
		if err != nil {
			return err
		}
		return held(job, targets)
	})
}

type holdPlanner func(context.Context, hold.Target) (*install.Operation, error)

func (r *changeRun) plannersFor(targets []hold.Target, plan holdPlanner) (all []planner) {
	for _, target := range targets {
		all = append(all, planner{target.Name, func() (*install.Operation, error) { return plan(r.ctx, target) }})
	}
	return all
}

// each settles an operation on one name, which several hosts can have.
func (r *changeRun) each(targets []hold.Target, plan holdPlanner) error {
	if len(targets) == 1 {
		return r.one(plan(r.ctx, targets[0]))
	}
	return r.many(r.plannersFor(targets, plan), false)
}
