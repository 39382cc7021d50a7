package cli

import "github.com/spf13/cobra"

func (a *app) uninstallCommand() *cobra.Command {
	var flags changeFlags
	cmd := &cobra.Command{
		Use:   "uninstall NAME",
		Short: "Remove what waybill wrote, and list what remains",
		Long: `Remove the files and settings that waybill wrote for a package. A file that you
edited stops it; one that you added stays, and is listed. A package that was
only adopted is forgotten, and its files stay.

` + changeExitCodes,
		Example: "  waybill uninstall superpowers --user",
		Args:    arguments(1, 1, "one name"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.change(cmd, &flags, func(r *changeRun) error { return r.one(r.job.Uninstall(r.ctx, args[0])) })
		},
	}
	a.registerChange(cmd, &flags)
	return cmd
}
