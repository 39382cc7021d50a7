package cli

import (
	"github.com/spf13/cobra"

	"github.com/waybill-dev/waybill/internal/cli/render"
	"github.com/waybill-dev/waybill/internal/install/doctor"
	"github.com/waybill-dev/waybill/internal/install/installed"
)

// registerInstalled adds the flags of the commands that read what is installed.
func registerInstalled(cmd *cobra.Command, options *installed.Options) {
	flags := cmd.Flags()
	flags.BoolVar(&options.Project, "project", false, "read only what is installed in the project")
	flags.BoolVar(&options.User, "user", false, "read only what is installed for the user")
	flags.StringVar(&options.System, "system", "", "also read Claude Code's machine-wide settings in `DIR`")
	flags.DurationVar(&options.Timeout, "timeout", installed.DefaultTimeout, "give up on an install's source after `TIME`")
}

func (a *app) doctorCommand() *cobra.Command {
	var output outputFlags
	var options installed.Options
	var strict bool
	var detail, accept string
	cmd := &cobra.Command{
		Use:   "doctor [NAME]",
		Short: "Say whether everything installed is intact, active and current",
		Long: `Find every skill, plugin and MCP server of every host, whoever installed it, and
give each three separate verdicts: integrity, activation and update. Nothing is
changed or run. An update that was not checked is never reported as current.

Exit codes:
  0  done, whatever was found
  1  with --strict: drift, something that will not load, a lost hold, or a known update
  2  with --strict: none of those, but not everything was checked for updates
  3  bad usage`,
		Example: `  waybill doctor
  waybill doctor --project --strict --detail deep
  waybill doctor --accept context-mode`,
		Args: arguments(0, 1, "one name, or none"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := output.check(cmd); err != nil {
				return err
			}
			switch options.Name = append(args, accept)[0]; {
			case detail != "summary" && detail != "deep":
				return usageError(cmd, "--detail is summary or deep")
			case options.Timeout <= 0:
				return usageError(cmd, "--timeout must be above zero")
			case accept != "" && accept != options.Name:
				return usageError(cmd, "give the name once")
			case accept != "":
				drifted, err := doctor.Accept(cmd.Context(), options)
				if err != nil {
					return err
				}
				for _, it := range drifted {
					a.note("accepted %s as it is now (%s); any further change is drift again", it.Path, render.ShortDigest(it.Digest))
				}
			}
			report, err := doctor.Diagnose(cmd.Context(), options)
			if err != nil {
				return err
			}
			output.all = output.all || detail == "deep"
			switch err := a.write(&output, report, func(page *render.Page) { page.Diagnosis(report) }); {
			case err != nil || !strict:
				return err
			case doctor.Fails(report):
				return exitDiffers
			case report.UpdateCoverage != "full":
				return exitUnsure
			}
			return nil
		},
	}
	output.register(cmd, formatMarkdown, formatHTML, formatSARIF)
	registerInstalled(cmd, &options)
	flags := cmd.Flags()
	flags.BoolVar(&options.Source.Offline, "offline", false, "ask no remote source, and leave those updates not checked")
	flags.StringVar(&options.Source.Registry, "registry", "", "the npm registry's `URL` (default: npm's own setting)")
	flags.Var((*hostList)(&options.Hosts), "host", "read only what the host `NAME` loads")
	flags.BoolVar(&strict, "strict", false, "exit 1 or 2 unless everything is intact, loads and is known to be current")
	flags.StringVar(&detail, "detail", "summary", "with the `LEVEL` deep, list every file and reason")
	flags.BoolVar(&output.all, "all", false, "the same as --detail deep")
	flags.StringVar(&accept, "accept", "", "quiet the present drift of `NAME`, until its files change again")
	return cmd
}
