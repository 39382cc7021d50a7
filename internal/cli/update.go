package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/waybill-dev/waybill/internal/install"
	"github.com/waybill-dev/waybill/internal/install/hold"
)

func (a *app) updateCommand() *cobra.Command {
	var flags changeFlags
	var to string
	cmd := &cobra.Command{
		Use:   "update [NAME]",
		Short: "Review what an update changes, then install it",
		Long: `Fetch a package's source again, show the review from the installed version to
the new one, and ask. New bytes under the same version are an update. With no
name, do so for each package in turn; one that fails does not stop the rest.

For something held, the release is the one that waybill review last showed, or
the latest if it showed none; --yes with no name takes only those that were shown.
--auto asks nothing: it lets through what the [auto] table of your policy allows,
leaves the rest waiting, and suits a scheduler.

` + changeExitCodes + `
  1  some packages were updated, and others failed or were declined`,
		Example: `  waybill update
  waybill update --auto
  waybill update superpowers --to github:obra/superpowers#v6.2.0 --patch
  waybill update notes --user --dry-run --json`,
		Args: arguments(0, 1, "one name, or none"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 && to != "" {
				return usageError(cmd, "--to needs the name of a package")
			}
			if flags.byPolicy && (to != "" || flags.scope.project) {
				return usageError(cmd, "--auto is for what is held, and takes neither --to nor --project")
			} else if flags.byPolicy {
				flags.yes, flags.scope.user = true, true
			}
			return a.change(cmd, &flags, func(r *changeRun) error {
				switch {
				case flags.byPolicy:
					return r.updateByPolicy(args)
				case len(args) == 0:
					return r.withHolds(r.updateAll)
				}
				return r.updateOne(args[0], to)
			})
		},
	}
	a.registerChange(cmd, &flags)
	flags.registerFetch(cmd)
	flags.registerHeldHosts(cmd)
	cmd.Flags().BoolVar(&flags.byPolicy, "auto", false, "let through the held updates that your policy allows, and no others")
	cmd.Flags().StringVar(&to, "to", "", "follow this `SOURCE` from now on")
	cmd.Flags().BoolVar(&flags.options.Patch, "patch", false, "show the changed lines, with secrets masked")
	return cmd
}

func (r *changeRun) updateOne(name, to string) error {
	own := func() error { return r.one(r.job.Update(r.ctx, name, to)) }
	return r.ownOrHeld(name, own, func(job *hold.Job, targets []hold.Target) error {
		if to != "" {
			return errors.New(name + " is held, and follows what its host's settings name; --to is for what waybill installed")
		}
		return r.tidyAfter(job, r.each(targets, job.Update))
	})
}

func (r *changeRun) updateAll(job *hold.Job) error {
	pinned, _, err := r.job.Names()
	if err != nil {
		return err
	}
	all := planners(pinned, func(name string) (*install.Operation, error) { return r.job.Update(r.ctx, name, "") })
	if job != nil {
		targets, _ := job.Targets()
		all = append(all, r.plannersFor(targets, func(ctx context.Context, t hold.Target) (*install.Operation, error) {
			return job.UpdateUnnamed(ctx, t, r.yes)
		})...)
	}
	if len(all) == 0 {
		r.note("waybill has installed nothing in this scope; --user picks the user's own, and waybill doctor lists what others installed")
	}
	return r.tidyAfter(job, r.many(all, false))
}

func (r *changeRun) updateByPolicy(names []string) error {
	return r.withHolds(func(job *hold.Job) error {
		if job == nil {
			r.note("nothing is held, so there is nothing to let through; see waybill hold --help")
			return r.many(nil, false)
		}
		targets, err := job.Targets(names...)
		if err != nil {
			return err
		}
		return r.tidyAfter(job, r.many(r.plannersFor(targets, job.Auto), false))
	})
}

func (r *changeRun) tidyAfter(job *hold.Job, outcome error) error {
	if job != nil && !r.dryRun && r.ctx.Err() == nil {
		if err := job.Tidy(r.ctx); err != nil {
			r.note("the held marketplaces' lists were not refreshed: %v", err)
		}
	}
	return outcome
}
