package cli

import (
	"github.com/spf13/cobra"

	"github.com/waybill-dev/waybill/internal/install/hold"
)

func (a *app) rollbackCommand() *cobra.Command {
	var flags changeFlags
	cmd := &cobra.Command{
		Use:   "rollback NAME",
		Short: "Restore the previous version, offline",
		Long: `Restore the version that the last update replaced, from the copy in the state
folder, and pin it. A second rollback undoes the first. For something held, the
release that it leaves is skipped.

` + changeExitCodes,
		Example: "  waybill rollback superpowers",
		Args:    arguments(1, 1, "one name"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.change(cmd, &flags, func(r *changeRun) error {
				own := func() error { return r.one(r.job.Rollback(r.ctx, args[0])) }
				return r.ownOrHeld(args[0], own, func(job *hold.Job, targets []hold.Target) error { return r.each(targets, job.Rollback) })
			})
		},
	}
	a.registerChange(cmd, &flags)
	flags.registerHeldHosts(cmd)
	return cmd
}
