package cli

import (
	"io"

	"github.com/spf13/cobra"
)

// Commands returns the tree of commands, from which manual pages and completions are made.
func Commands() *cobra.Command { return (&app{stdout: io.Discard, stderr: io.Discard}).commandTree() }

// documentBuiltIns gives the root and cobra's own commands the example and exit codes that every other has.
func documentBuiltIns(root *cobra.Command) {
	root.Long += `

Exit codes:
  0  done
  1  a difference, a failed check or a tripped gate
  2  could not tell
  3  bad usage, unreadable input or a refusal`
	const codes = "\n\nExit codes:\n  0  done\n  3  bad usage"
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Long, cmd.Example = cmd.Long+codes, "  waybill help ledger owner"
		case "completion":
			cmd.Long, cmd.Example = cmd.Long+codes[1:], "  source <(waybill completion bash)"
			for _, shell := range cmd.Commands() {
				shell.Long, shell.Example = shell.Long+codes[1:], "  waybill completion "+shell.Name()
			}
		}
	}
}
