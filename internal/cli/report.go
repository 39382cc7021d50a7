package cli

import "github.com/spf13/cobra"

func (a *app) reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Work with saved reports",
		Long: `Work with reports that were saved with --json.

Exit codes:
  0  done
  1  the report does not apply, or its signature is not valid
  2  could not tell
  3  bad usage, or a report that cannot be read`,
		Example: "  waybill report check report.json ./my-plugin",
		RunE:    needSubcommand,
	}
	cmd.AddCommand(a.reportCheckCommand(), a.reportAttestCommand())
	return cmd
}
