package cli

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/waybill-dev/waybill/internal/host/places"
	"github.com/waybill-dev/waybill/internal/install"
	"github.com/waybill-dev/waybill/internal/install/hold"
)

func (a *app) installCommand() *cobra.Command {
	var flags changeFlags
	var request install.Request
	var descriptor string
	cmd := &cobra.Command{
		Use:   "install [SOURCE [NAME]]",
		Short: "Show what an install would do, then do exactly that",
		Long: `Show what a skill or plugin can do and what installing it would write, ask, and
write the very bytes that were shown. Nothing from the package is run, and
nothing of yours is overwritten. With no source, reproduce waybill.lock.
NAME@MARKETPLACE adds a plugin from a held marketplace, for the user.

` + fetchedSourceHelp + `

` + changeExitCodes + `
  1  a source no longer holds what waybill.lock pins, or only some of it was installed`,
		Example: `  waybill install github:obra/superpowers#v6.2.0 --dry-run
  waybill install github:anthropics/skills --only pdf --host claude,codex
  waybill install ./my-plugin --user --yes
  waybill install --yes`,
		Args: arguments(0, 2, "one source and perhaps a name in it, or nothing"),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if request.Descriptor, err = a.hostDescriptor(descriptor); err != nil {
				return err
			}
			switch {
			case len(args) == 0 && (request.Only != "" || len(request.Hosts) > 0):
				return usageError(cmd, "--only and --host need a source, as the lock file names its own")
			case len(args) == 0:
				return a.change(cmd, &flags, (*changeRun).reproduce)
			case len(args) == 2 && request.Only != "":
				return usageError(cmd, "give the name once")
			case len(args) == 2:
				request.Only = args[1]
			}
			request.Source = args[0]
			return a.change(cmd, &flags, func(r *changeRun) error {
				if _, absent := os.Stat(request.Source); absent == nil || request.Only != "" || !hostKey.MatchString(request.Source) {
					return r.install(request)
				}
				return r.installHeld(request)
			})
		},
	}
	a.registerChange(cmd, &flags)
	flags.registerFetch(cmd)
	cmd.Flags().Var((*installHosts)(&request.Hosts), "host", "install for this host: `NAME` is "+strings.Join(places.Names(), ", ")+", or for a plan alone dsh (default: those you have)")
	cmd.Flags().StringVar(&request.Profile, "profile", "", "with --host dsh, plan for the profile `NAME` (default: your only one, or web)")
	cmd.Flags().StringVar(&descriptor, "host-descriptor", "", "with --host dsh, say what the Fabric host descriptor in `FILE` lacks")
	cmd.Flags().StringVar(&request.Only, "only", "", "pick the package or skill of this `NAME`")
	return cmd
}

// hostKey matches NAME@MARKETPLACE.
var hostKey = regexp.MustCompile(`^[^@:/\\]+@[^@:/\\]+$`)

func (r *changeRun) installHeld(request install.Request) error {
	r.hosts = request.Hosts
	return r.withHolds(func(job *hold.Job) error {
		if job == nil || len(job.Offers(request.Source)) == 0 {
			return fmt.Errorf("%s is no file, and no plugin of a held marketplace; install it with its host, or give its source", request.Source)
		}
		return r.each(job.Offers(request.Source), job.Install)
	})
}

func (r *changeRun) install(request install.Request) error {
	r.noteManifestFolders(request.Source)
	op, err := r.job.Install(r.ctx, request)
	if choice, ok := errors.AsType[*install.ChoiceError](err); ok && r.interactive() && !r.yes {
		r.note("the source holds %s", strings.Join(choice.Names, ", "))
		if request.Only, err = r.ask("Which one?"); err != nil {
			return err
		}
		op, err = r.job.Install(r.ctx, request)
	}
	return r.one(op, err)
}

func (r *changeRun) reproduce() error {
	pinned, others, err := r.job.Names()
	if err != nil {
		return err
	}
	for _, name := range others {
		r.note("%s is installed and no longer in %s; waybill uninstall %s removes it", name, places.LockName, name)
	}
	// doctor advises a bare install to recover, and one who only holds has no lock.
	if len(pinned) == 0 && !r.wasBusy {
		return errors.New("there is no " + places.LockName + " to reproduce; give a source to install")
	}
	return r.many(planners(pinned, func(name string) (*install.Operation, error) { return r.job.Reproduce(r.ctx, name) }), true)
}
