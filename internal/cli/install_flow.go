package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/base/version"
	"github.com/waybill-dev/waybill/internal/cli/render"
	"github.com/waybill-dev/waybill/internal/host/places"
	"github.com/waybill-dev/waybill/internal/install"
)

const changeExitCodes = `Exit codes:
  0  done, nothing to do, or with --dry-run a plan was made
  3  bad usage, an unreadable source, or a refusal; nothing was changed`

// scopeFlags choose between the project and the user's own folders.
type scopeFlags struct{ project, user bool }

func (s *scopeFlags) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&s.project, "project", false, "work in the project (the default)")
	cmd.Flags().BoolVar(&s.user, "user", false, "work in the user's own folders")
}

func (s *scopeFlags) scope(cmd *cobra.Command) (places.Scope, error) {
	switch {
	case s.project && s.user:
		return places.Scope{}, usageError(cmd, "--project contradicts --user")
	case s.user:
		return places.User()
	}
	return places.Project(".")
}

// installHosts is a repeatable flag of the hosts that can be installed to.
type installHosts []string

func (h *installHosts) String() string { return strings.Join(*h, ",") }
func (h *installHosts) Type() string   { return "hosts" }

func (h *installHosts) Set(value string) error {
	for name := range strings.SplitSeq(value, ",") {
		if _, err := places.Lookup(name); err != nil && name != install.DSH {
			return err
		}
		*h = append(*h, name)
	}
	return nil
}

// changeFlags are those of every command that changes what is installed.
type changeFlags struct {
	output      outputFlags
	scope       scopeFlags
	options     install.Options
	yes, dryRun bool
	// byPolicy is set when a plan is accepted because a policy allows it.
	byPolicy bool
	// hosts narrows what is held.
	hosts []string
}

func (a *app) registerChange(cmd *cobra.Command, f *changeFlags) {
	f.scope.register(cmd)
	a.registerPlan(cmd, f)
}

// registerPlan adds the flags of a command that shows a plan and applies it.
func (a *app) registerPlan(cmd *cobra.Command, f *changeFlags) {
	f.output.register(cmd)
	f.output.registerDetail(cmd)
	flags, source := cmd.Flags(), &f.options.Source
	flags.BoolVar(&f.dryRun, "dry-run", false, "show the plan and change nothing")
	flags.BoolVarP(&f.yes, "yes", "y", false, "accept the plan without being asked")
	flags.BoolVar(&f.options.Force, "force", false, "go ahead despite local edits, added files and namesakes, after saving a copy")
	flags.BoolVar(&source.Offline, "offline", false, "use only what is cached")
	flags.StringArrayVar(&f.options.Policies, "policy", nil, "also apply the policy in `FILE` (repeatable)")
	source.Limits, source.Progress = snapshot.DefaultLimits, a.progress()
	source.Limits.Entries, source.Limits.Depth = install.DefaultMaxEntries, install.DefaultMaxDepth
}

// registerFetch adds the flags of the commands that read a source.
func (f *changeFlags) registerFetch(cmd *cobra.Command) {
	flags, source := cmd.Flags(), &f.options.Source
	flags.StringVar(&source.Registry, "registry", "", "the npm registry's `URL` (default: npm's own setting)")
	flags.Var((*byteSize)(&source.Limits.Bytes), "max-bytes", "refuse a source that unpacks to more than `SIZE`")
	flags.Var((*byteSize)(&source.Limits.FileBytes), "max-file-bytes", "only hash a file larger than `SIZE`")
	flags.Var((*positive)(&source.Limits.Entries), "max-entries", "stop the plan after `N` files, folders and links")
	flags.Var((*positive)(&source.Limits.Depth), "max-depth", "stop the plan below `N` levels")
}

// changeRun is one run of such a command.
type changeRun struct {
	*app
	*changeFlags
	ctx     context.Context
	job     *install.Job
	answers *bufio.Reader
	// who names the command to those that wait for it.
	who string
	// wasBusy is set if the scope had an operation to wait for or to recover from.
	wasBusy bool
}

// change runs work with the scope held, or for a dry run with the scope at rest.
func (a *app) change(cmd *cobra.Command, f *changeFlags, work func(*changeRun) error) error {
	if err := f.output.check(cmd); err != nil {
		return err
	}
	scope, err := f.scope.scope(cmd)
	if err != nil {
		return err
	}
	f.options.Excerpts, f.options.Say, f.options.Record = f.output.wantsExcerpts(), a.note, a.record
	f.options.Patch = f.options.Patch && f.options.Excerpts
	r := &changeRun{app: a, changeFlags: f, ctx: cmd.Context(), answers: bufio.NewReader(a.stdin), who: cmd.CommandPath()}
	if r.job, err = install.NewJob(scope, f.options); err != nil {
		return err
	}
	r.wasBusy = r.job.Busy()
	return r.locked(r.job, func() error { return work(r) })
}

func (r *changeRun) locked(job *install.Job, work func() error) error {
	if !r.dryRun || job.Busy() {
		unlock, err := job.Lock(r.ctx, r.who)
		if err != nil {
			return err
		}
		defer unlock()
	}
	return work()
}

func (r *changeRun) interactive() bool { return isTerminal(r.stdin) }

// ask reads one line from the terminal.
func (r *changeRun) ask(question string) (string, error) {
	fmt.Fprint(r.stderr, question+" ")
	answer := make(chan string, 1)
	go func() {
		line, _ := r.answers.ReadString('\n')
		answer <- strings.TrimSpace(line)
	}()
	select {
	case line := <-answer:
		return line, nil
	case <-r.ctx.Done():
		return "", r.ctx.Err()
	}
}

// streaming is true when the report is text that can be written as the work goes on.
func (r *changeRun) streaming() bool {
	return r.output.format == formatText && (r.output.file == "" || r.output.file == "-")
}

// settle shows a plan, asks, and applies it.
func (r *changeRun) settle(op *install.Operation) error {
	plan := op.Plan
	wanted := !r.dryRun && plan.Outcome != install.Unchanged
	if r.byPolicy && plan.Outcome == install.Unchanged && len(plan.Blockers) == 0 {
		return nil // a scheduler mails whatever is printed
	}
	show := func(layout func(*render.Page)) error {
		out := r.stderr
		if r.streaming() {
			out = r.stdout
		}
		page := &render.Page{Style: render.Style{Color: wantsColor(out), All: r.output.all}}
		layout(page)
		return page.Flush(out)
	}
	var err error
	// Whoever is asked must have seen the plan, wherever the report goes.
	if r.streaming() || wanted && !r.yes && r.interactive() {
		err = show(func(page *render.Page) { page.Plan(plan) })
	}
	if r.streaming() && !isTerminal(r.stdout) && wanted && !r.yes && r.interactive() {
		page := &render.Page{Style: render.Style{Color: wantsColor(r.stderr), All: r.output.all}}
		page.Plan(plan)
		err = errors.Join(err, page.Flush(r.stderr))
	}
	if err == nil && wanted {
		plan.Outcome = install.Refused
		err = r.accept(op)
	}
	if r.streaming() {
		return errors.Join(err, show(func(page *render.Page) { page.PlanOutcome(plan) }))
	}
	return err
}

func (r *changeRun) accept(op *install.Operation) error {
	switch {
	case install.Refusal(op.Plan) != nil:
		return install.Refusal(op.Plan)
	case r.byPolicy:
		return op.Apply(r.ctx, "policy")
	case r.yes:
		return op.Apply(r.ctx, "flag")
	case !r.interactive():
		return errors.New("there is no terminal to ask, so nothing was changed; add --yes to accept the plan")
	}
	answer, err := r.ask("Go ahead? (--dry-run --all shows everything) [y/N]")
	if err != nil {
		return err
	}
	if !strings.EqualFold(answer, "y") && !strings.EqualFold(answer, "yes") {
		return errors.New("declined; nothing was changed")
	}
	return op.Apply(r.ctx, "prompt")
}

// report writes the report unless it has been written along the way.
func (r *changeRun) report(report any, plans ...*evidence.Plan) error {
	if r.streaming() {
		return nil
	}
	return r.write(&r.output, report, func(page *render.Page) {
		for _, plan := range plans {
			page.Plan(plan)
			page.PlanOutcome(plan)
		}
	})
}

// one settles a single operation.
func (r *changeRun) one(op *install.Operation, err error) error {
	if err != nil {
		return err
	}
	err = r.settle(op)
	return errors.Join(err, r.report(op.Plan, op.Plan))
}

// planner plans for one package.
type planner struct {
	name string
	plan func() (*install.Operation, error)
}

func planners(names []string, plan func(name string) (*install.Operation, error)) (all []planner) {
	for _, name := range names {
		all = append(all, planner{name, func() (*install.Operation, error) { return plan(name) }})
	}
	return all
}

// many makes each plan, and settles each. If together is set, one that cannot be applied stops them all.
func (r *changeRun) many(all []planner, together bool) error {
	report := &evidence.Plans{Header: version.Header("plans"), Plans: []*evidence.Plan{}, Failures: []evidence.PlanNote{}}
	var ops []*install.Operation
	var outcome error
	var failed []string
	fail := func(name string, err error) {
		failed = append(failed, name)
		r.note("%s: %s", name, strings.Join(strings.Fields(err.Error()), " "))
		if outcome == nil && errors.Is(err, install.ErrNotReproduced) {
			outcome = exitDiffers
		} else if !errors.Is(err, install.ErrNotReproduced) {
			outcome = exitRefused
		}
	}
	for _, p := range all {
		name := p.name
		op, err := p.plan()
		switch {
		case r.ctx.Err() != nil:
			return r.ctx.Err()
		case err != nil:
			// The cause can name local paths, so it goes to the terminal alone.
			report.Failures = append(report.Failures, evidence.PlanNote{Code: "not-planned", Path: name, Detail: "no plan could be made"})
			fail(name, err)
			continue
		case together && !r.dryRun && install.Refusal(op.Plan) != nil:
			fail(name, install.Refusal(op.Plan))
		}
		ops, report.Plans = append(ops, op), append(report.Plans, op.Plan)
	}
	if together && outcome != nil && !r.dryRun {
		r.note("nothing was changed")
		ops = nil
	}
	for _, op := range ops {
		if err := r.settle(op); r.ctx.Err() != nil {
			return r.ctx.Err()
		} else if err != nil {
			fail(op.Plan.Name, err)
		}
	}
	applied := slices.DeleteFunc(slices.Clone(report.Plans), func(plan *evidence.Plan) bool { return plan.Outcome != install.Applied })
	if len(applied) > 0 && len(failed) > 0 {
		r.note("%s done; not done: %s", render.Count(len(applied), "package"), strings.Join(failed, ", "))
		outcome = exitDiffers
	}
	if err := r.report(report, report.Plans...); err != nil {
		return err
	}
	return outcome
}
