package cli

import (
	"github.com/spf13/cobra"

	"github.com/waybill-dev/waybill/internal/install"
)

func (a *app) adoptCommand() *cobra.Command {
	var flags changeFlags
	var request install.Request
	cmd := &cobra.Command{
		Use:   "adopt NAME-OR-PATH [SOURCE]",
		Short: "Record where something installed by other means came from",
		Long: `Record a skill or local plugin that is already in a host's folder, and its source,
so that update can review it. No file of it is touched. Its version is pinned only
if its files match the source, and adopting it does not make it current.

` + changeExitCodes,
		Example: `  waybill adopt pdf github:anthropics/skills
  waybill adopt ~/.claude/skills/tidy --user`,
		Args: arguments(1, 2, "a name or a path, and perhaps a source"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 2 {
				request.Source = args[1]
			}
			return a.change(cmd, &flags, func(r *changeRun) error { return r.one(r.job.Adopt(r.ctx, args[0], request)) })
		},
	}
	a.registerChange(cmd, &flags)
	flags.registerFetch(cmd)
	cmd.Flags().Var((*installHosts)(&request.Hosts), "host", "look only in the folders of the host `NAME`")
	cmd.Flags().StringVar(&request.Only, "only", "", "the package's `NAME` in a source of many")
	return cmd
}
