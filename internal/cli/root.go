// Package cli is waybill's command line: a file per command, holding its flags,
// its output and its exit code, and no logic.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/redact"
	"github.com/waybill-dev/waybill/internal/base/version"
)

// commands are in the order of the help text.
var commands = []func(*app) *cobra.Command{
	(*app).reviewCommand,
	(*app).approveCommand,
	(*app).inspectCommand,
	(*app).validateCommand,
	(*app).probeCommand,
	(*app).holdCommand,
	(*app).unholdCommand,
	(*app).installCommand,
	(*app).updateCommand,
	(*app).skipCommand,
	(*app).rollbackCommand,
	(*app).uninstallCommand,
	(*app).adoptCommand,
	(*app).doctorCommand,
	(*app).verifyCommand,
	(*app).sealCommand,
	(*app).keygenCommand,
	(*app).ledgerCommand,
	(*app).brokerCommand,
	(*app).conformanceCommand,
	(*app).mcpCommand,
	(*app).reportCommand,
	(*app).binaryCommand,
	(*app).studyCommand,
	(*app).explainCommand,
	(*app).reviewArtifactsCommand,
}

// exitCode ends a command that has already said what it had to.
type exitCode int

// The exit codes. Any other error is printed, and gives exitRefused.
const (
	exitDiffers     exitCode = 1 // a difference, a failed check or a tripped gate
	exitUnsure      exitCode = 2 // could not tell
	exitRefused     exitCode = 3 // bad usage, unreadable input or a refusal
	exitInterrupted exitCode = 130
)

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

func exitFor(outcome evidence.Outcome) error {
	return map[evidence.Outcome]error{evidence.OutcomeFail: exitDiffers, evidence.OutcomeUnknown: exitUnsure}[outcome]
}

// exitError is an error that is printed and gives another code than exitRefused.
type exitError struct {
	error
	code exitCode
}

func (e exitError) Unwrap() error { return e.error }

// app is what all commands share.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	// dir is the value of -C.
	dir string
}

// Main runs the command line of this process, and returns its exit code.
func Main() int {
	a := &app{stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	root := a.commandTree()
	root.SetArgs(os.Args[1:])
	return a.exit(root.Execute())
}

// interruptible returns a context that the first interrupt cancels. A second ends the process at once.
func interruptible(parent context.Context) context.Context {
	ctx, stop := signal.NotifyContext(parent, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx
}

// exit is the one place that turns an error into a message and a code.
func (a *app) exit(err error) int {
	if code, ok := errors.AsType[exitCode](err); ok || err == nil {
		return int(code)
	}
	if errors.Is(err, context.Canceled) {
		return int(exitInterrupted)
	}
	a.note("%s", strings.Join(strings.Fields(err.Error()), " "))
	if failure, ok := errors.AsType[exitError](err); ok {
		return int(failure.code)
	}
	return int(exitRefused)
}

// note writes one line to standard error.
func (a *app) note(format string, args ...any) {
	fmt.Fprintln(a.stderr, "waybill: "+redact.Plain(redact.MaskTokens(fmt.Sprintf(format, args...))))
}

func (a *app) commandTree() *cobra.Command {
	root := a.rootCommand()
	for _, build := range commands {
		root.AddCommand(build(a))
	}
	documentBuiltIns(root)
	return root
}

func (a *app) rootCommand() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "waybill",
		Short: "Know what your coding agent's skills, plugins and MCP bundles can do",
		Long: `waybill says what a skill, plugin or MCP bundle can do, and what an update
changes, without running it. Every fact says how it is known, and what is not
known is said too.`,
		Example:       "  waybill review npm:context-mode@1.0.151 npm:context-mode@1.0.169\n  waybill inspect github:obra/superpowers#v6.2.0",
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetVersionTemplate("waybill {{.Version}}\n")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return usageError(cmd, "%v", err) })
	root.PersistentFlags().StringVarP(&a.dir, "directory", "C", "", "run as if started in `DIR`")
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		cmd.SetContext(interruptible(cmd.Context()))
		if a.dir == "" {
			return nil
		}
		if err := os.Chdir(a.dir); err != nil {
			return fmt.Errorf("-C %s: %w", a.dir, errors.Unwrap(err))
		}
		return nil
	}
	return root
}

func usageError(cmd *cobra.Command, format string, args ...any) error {
	return fmt.Errorf("%s; see %s --help", fmt.Sprintf(format, args...), cmd.CommandPath())
}

// arguments accepts between least and most arguments; a negative most means any number.
func arguments(least, most int, wanted string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || most >= 0 && len(args) > most {
			return usageError(cmd, "%s takes %s", cmd.Name(), wanted)
		}
		return nil
	}
}
