package cli

import (
	"github.com/spf13/cobra"

	"github.com/waybill-dev/waybill/internal/install/hold"
)

func (a *app) skipCommand() *cobra.Command {
	flags := changeFlags{scope: scopeFlags{user: true}}
	cmd := &cobra.Command{
		Use:   "skip NAME",
		Short: "Decline the update that is waiting, until another comes",
		Long: `Decline the release of something held that waybill review last showed. It no
longer counts as waiting, and only waybill update NAME takes it after all.
Nothing that runs changes, so nothing is asked.

` + changeExitCodes,
		Example: "  waybill skip superpowers",
		Args:    arguments(1, 1, "one name"),
		RunE: func(cmd *cobra.Command, names []string) error {
			flags.yes = true
			return a.changeHolds(cmd, &flags, func(r *changeRun, job *hold.Job) error {
				targets, err := job.Targets(names...)
				if err != nil {
					return err
				}
				return r.each(targets, job.Skip)
			})
		},
	}
	a.registerHold(cmd, &flags)
	cmd.Flags().Lookup("force").Hidden = true
	return cmd
}
