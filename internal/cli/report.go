package cli

import (
	"maps"
	"slices"

	"github.com/spf13/cobra"
)

// reportCommands holds the constructors of report's subcommands, by their place in its help text.
var reportCommands = map[int]func(*app) *cobra.Command{}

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
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usageError(cmd, "unknown subcommand %q", args[0])
			}
			return usageError(cmd, "report takes a subcommand")
		},
	}
	for _, place := range slices.Sorted(maps.Keys(reportCommands)) {
		cmd.AddCommand(reportCommands[place](a))
	}
	return cmd
}
