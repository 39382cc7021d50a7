package cli

import (
	"github.com/spf13/cobra"

	"github.com/waybill-dev/waybill/internal/install/hold"
)

func (a *app) unholdCommand() *cobra.Command {
	flags := changeFlags{scope: scopeFlags{user: true}}
	cmd := &cobra.Command{
		Use:   "unhold [NAME...]",
		Short: "Give updating back to the host",
		Long: `End some holds, or all of them, and put the hosts' settings back as they were.
A plugin keeps its data and stays on the release that it has, until its host
updates it.

` + changeExitCodes,
		Example: "  waybill unhold\n  waybill unhold superpowers --yes",
		RunE: func(cmd *cobra.Command, names []string) error {
			return a.changeHolds(cmd, &flags, func(r *changeRun, job *hold.Job) error { return r.one(job.Unhold(r.ctx, names)) })
		},
	}
	a.registerHold(cmd, &flags)
	cmd.Flags().Lookup("force").Hidden = true
	return cmd
}
