package review

import (
	"cmp"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/host"
	"github.com/waybill-dev/waybill/internal/inspect"
	"github.com/waybill-dev/waybill/internal/review/logic"
)

// Conclude draws a review's findings from its changes and gaps, and marks what is beside the point for a reader.
// It is called again whenever the changes or the gaps are edited, since findings refer to them by position.
func Conclude(report *evidence.Review, reader evidence.Reader) {
	// A package that is for none of the reader's hosts is shown whole.
	reader.Hosts = slices.DeleteFunc(slices.Clone(report.Hosts), func(name string) bool { return !slices.Contains(reader.Hosts, name) || isEveryones(name) })
	report.Reader = reader
	d := &drawing{index: map[findingKey]*draft{}, added: componentSet{}, woken: componentSet{}, gone: componentSet{}, elevated: map[elevation]bool{}, stirred: map[string]bool{}, files: map[string]*evidence.FileChange{}}
	for _, file := range pointers(report.Files) {
		d.files[file.Path] = file
	}
	type gain struct {
		pkg string
		inspect.Identity
	}
	gained := map[gain]bool{}
	for _, c := range pointers(report.Changes) {
		// What several ranks gain is said once, at the highest.
		if c.Aside = asideOf(c, reader); c.Aside == "" && c.Change == evidence.Added && c.Capability != nil && c.Capability.Kind != evidence.Grant {
			key := gain{c.Package, inspect.Identify(*c.Capability)}
			if gained[key] {
				c.Aside = evidence.Familiar
			}
			gained[key] = true
		}
		d.note(*c)
	}
	for i, c := range report.Changes {
		if said := d.ofChange(c); said.Topic != "" {
			f := d.add(said, evidence.Finding{Package: c.Package, Hosts: c.Hosts, When: c.When, Class: c.Class, At: c.At, Side: c.Side, Components: c.Components, Aside: c.Aside})
			f.Changes = append(f.Changes, i)
		}
	}
	for i, g := range pointers(report.Gaps) {
		hosts := hostsOf(g.Components)
		g.Aside = audience(g.When, g.InClone, hosts, reader)
		for _, said := range d.ofGap(*g) {
			f := d.add(said, evidence.Finding{Package: g.Package, Hosts: hosts, When: g.When, Class: evidence.Resolved, At: g.At, Side: g.Side, Components: g.Components, Aside: g.Aside})
			if !slices.Contains(f.Gaps, i) {
				f.Gaps = append(f.Gaps, i)
			}
		}
	}
	report.Findings = d.findings(report)
}

// isEveryones reports whether a host stands for every installer.
func isEveryones(hostName string) bool { return hostName == "npm" || hostName == "agent-skills" }

func titles(hosts []string) string {
	names := make([]string, len(hosts))
	for i, name := range hosts {
		names[i] = host.Title(name)
	}
	return strings.Join(names, " and ")
}

func hostsOf(components []string) (hosts []string) {
	for _, id := range components {
		if name, _, _ := strings.Cut(id, "/"); !slices.Contains(hosts, name) {
			hosts = append(hosts, name)
		}
	}
	return hosts
}

func isAmong(hosts []string, reader evidence.Reader) bool {
	return slices.ContainsFunc(hosts, func(name string) bool { return isEveryones(name) || slices.Contains(reader.Hosts, name) })
}

func audience(when evidence.When, inClone bool, hosts []string, reader evidence.Reader) evidence.Aside {
	switch {
	case when == evidence.Unreferenced:
		return evidence.NotLoaded
	case inClone && !reader.InClone:
		return evidence.ForContributors
	case len(reader.Hosts) > 0 && len(hosts) > 0 && !isAmong(hosts, reader):
		return evidence.ForOtherHosts
	}
	return ""
}

func asideOf(c *evidence.Change, reader evidence.Reader) evidence.Aside {
	switch {
	case c.Capability == nil || c.When == evidence.Unreferenced:
	case c.Capability.Routine && c.Shift != evidence.SettingsDropped:
		return evidence.Routine
	case c.Shift == evidence.Replaced:
		return evidence.Familiar
	case c.PackageWide, c.Capability.Kind == evidence.Grant && (c.Change == evidence.Added || len(c.OnlyFor) > 0):
	case !slices.ContainsFunc(c.OnlyFor, func(name string) bool { return slices.Contains(reader.Hosts, name) }):
		// What only another host's users got before is new to this reader.
		return evidence.Familiar
	}
	return audience(c.When, c.InClone, c.Hosts, reader)
}

// drawing gathers facts into findings.
type drawing struct {
	drafts []*draft
	index  map[findingKey]*draft
	// added holds the components that the update adds, woken those that it only shipped before, and gone those that stop loading.
	added, woken, gone componentSet
	elevated           map[elevation]bool
	files              map[string]*evidence.FileChange
	// stirred holds the packages in which something that runs unasked is seen to change.
	stirred map[string]bool
}

// elevation is a file that starts or stops using sudo.
type elevation struct {
	path  string
	delta evidence.Delta
}

// note keeps what the wording of other changes depends on.
func (d *drawing) note(c evidence.Change) {
	d.stirred[c.Package] = d.stirred[c.Package] || c.Aside == "" && c.When.AtLeast(evidence.Automatic)
	if c.Capability != nil {
		if isElevating(*c.Capability) {
			d.elevated[elevation{c.At.Path, c.Change}] = true
		}
		return
	}
	for _, id := range c.Components {
		key := [2]string{c.Package, id}
		d.added[key], d.woken[key] = d.added[key] || c.Change == evidence.Added, d.woken[key] || loads(c, evidence.LoadsYes)
		d.gone[key] = d.gone[key] || c.Change == evidence.Removed || loads(c, evidence.LoadsNo)
	}
}

type findingKey struct {
	pkg, says string
	aside     evidence.Aside
}

type draft struct {
	evidence.Finding
	vague string
	order order
	// named holds its targets and components.
	named map[string]bool
}

func (d *drawing) ofChange(c evidence.Change) Consequence {
	switch {
	case c.Aside == evidence.NotLoaded || c.Aside == evidence.Familiar || c.Aside == evidence.Routine || c.Covered:
	case c.Capability == nil:
		if c.Shift == evidence.ApproverEdited && !slices.ContainsFunc(c.Files, d.changesDecisions) {
			c.Shift = ""
		}
		return ofComponent(c)
	case c.Change != evidence.Added:
		// What a bundle is seen to do varies from build to build, and a component that goes has its own finding.
		if file := d.files[c.At.Path]; (file == nil || !file.Generated) && !d.gone.holdsAll(c.Package, c.Components) {
			return ofLoss(c, d.elevated[elevation{c.At.Path, c.Change}])
		}
	case c.Capability.Kind != evidence.Grant || slices.ContainsFunc(c.Components, func(id string) bool { return !strings.Contains(id, "/agent/") }):
		return ofGain(c, d.elevated[elevation{c.At.Path, c.Change}])
	case !d.added.holdsAll(c.Package, c.Components) && !slices.Contains(unguarded, c.Name):
		// An agent's list of tools is a limit, and the host still asks.
		return Consequence{Topic: evidence.TopicPermission, Says: "Lets an agent use", Target: c.Name}
	}
	return Consequence{}
}

// changesDecisions reports whether a file seems to test or answer something else than it did.
func (d *drawing) changesDecisions(path string) bool {
	file := d.files[path]
	return file != nil && file.Logic != nil && slices.ContainsFunc(file.Logic.Edits, logic.Decides)
}

// ofGap words a gap. Where nothing else shows that what runs unasked has changed, the files that it could load are the finding.
func (d *drawing) ofGap(g evidence.ReviewGap) (all []Consequence) {
	if g.Aside == evidence.NotLoaded {
		return nil
	} else if said := ofGap(g, d.files[g.At.Path]); said.Topic != "" {
		return []Consequence{said}
	}
	for _, path := range g.Files {
		if file := d.files[path]; g.When.AtLeast(evidence.Automatic) && !d.stirred[g.Package] && file != nil && !file.VersionOnly && !inspect.IsMarkdown(path) {
			all = append(all, Consequence{Topic: evidence.TopicUnread, Says: "Changes what unread code could load:", Target: path})
		}
	}
	return all
}

// componentSet holds components by package and id.
type componentSet map[[2]string]bool

func (s componentSet) holdsAll(pkg string, ids []string) bool {
	return len(ids) > 0 && !slices.ContainsFunc(ids, func(id string) bool { return !s[[2]string{pkg, id}] })
}

// add joins a fact to the finding that has its words. The first fact, which has the highest rank, gives the place.
func (d *drawing) add(said Consequence, fact evidence.Finding) *draft {
	key := findingKey{fact.Package, said.Says, fact.Aside}
	f := d.index[key]
	if f == nil {
		f = &draft{Finding: fact, vague: said.vague, order: said.order, named: map[string]bool{"": true}}
		f.Topic, f.Says, f.Targets, f.Hosts, f.Components, f.Changes, f.Gaps = said.Topic, said.Says, []string{}, []string{}, []string{}, []int{}, []int{}
		d.index[key], d.drafts = f, append(d.drafts, f)
	}
	if f.Hosts = inspect.Union(f.Hosts, fact.Hosts); !f.named[said.Target] {
		f.Targets, f.named[said.Target] = append(f.Targets, said.Target), true
	}
	for _, id := range fact.Components {
		if !f.named[id] {
			f.Components, f.named[id] = append(f.Components, id), true
		}
	}
	return f
}

// findings orders the drafts, and leaves out what an earlier one says already.
func (d *drawing) findings(report *evidence.Review) []evidence.Finding {
	asides := []evidence.Aside{"", evidence.ForOtherHosts, evidence.ForContributors}
	slices.SortStableFunc(d.drafts, func(a, b *draft) int {
		return cmp.Or(
			slices.Index(asides, a.Aside)-slices.Index(asides, b.Aside),
			slices.Index(evidence.Topics(), a.Topic)-slices.Index(evidence.Topics(), b.Topic),
			int(a.order-b.order),
			b.When.Min(evidence.Automatic).Rank()-a.When.Min(evidence.Automatic).Rank(),
			min(len(a.vague), 1)-min(len(b.vague), 1),
		)
	})
	earlier := map[findingKey][]*draft{}
	var kept []*draft
	for _, f := range d.drafts {
		key := findingKey{pkg: f.Package, aside: f.Aside}
		if f.New = d.added.holdsAll(f.Package, f.Components); !f.foldInto(earlier[key], report) {
			earlier[key], kept = append(earlier[key], f), append(kept, f)
		}
	}
	findings := make([]evidence.Finding, len(kept))
	for i, f := range kept {
		f.New = d.added.holdsAll(f.Package, f.Components)
		// That a component loads at all is the cause of whatever it does.
		if i == 0 && f.Topic != evidence.TopicUnasked && len(f.Changes) > 0 && report.Changes[f.Changes[0]].Capability != nil && d.woken.holdsAll(f.Package, f.Components) {
			f.Says = "Starts to load, and so " + strings.ToLower(f.Says[:1]) + f.Says[1:]
		}
		if len(f.Changes) > 0 && !slices.ContainsFunc(f.Changes, func(i int) bool { return report.Changes[i].Shift != evidence.NewHost }) {
			f.Says = "Now ships for " + titles(f.Hosts) + ", and there " + strings.ToLower(f.Says[:1]) + f.Says[1:]
		}
		// A folder that is made for a file says nothing more.
		f.Targets = slices.DeleteFunc(slices.Clone(f.Targets), func(folder string) bool {
			return f.order == altered && projectEntry(folder) != "" && slices.ContainsFunc(f.Targets, func(file string) bool { return strings.HasPrefix(file, folder+"/") })
		})
		findings[i] = f.Finding
	}
	return findings
}

// foldInto hands to earlier findings the facts that they imply, and reports whether nothing is left.
func (f *draft) foldInto(earlier []*draft, report *evidence.Review) bool {
	for _, e := range earlier {
		if f.vague != "" && strings.HasPrefix(e.Says, f.vague) && e.When.AtLeast(f.When) {
			e.Changes = append(e.Changes, f.Changes...)
			return true
		}
		// A finding that calls its components new has said that they run.
		if f.New && e.New && f.Topic != evidence.TopicUnread && report.Changes[f.Changes[0]].Capability == nil &&
			(f.Topic == evidence.TopicUnasked || slices.Contains(pageKinds, report.Changes[f.Changes[0]].Kind)) && report.Changes[f.Changes[0]].Kind != "file" &&
			len(inspect.Union(e.Components, f.Components)) == len(e.Components) {
			e.Changes = append(e.Changes, f.Changes...)
			return true
		}
		// Sending to a host, or fetching from it, implies connecting to it.
		if e.Topic != evidence.TopicOutflow && e.order != redirected || f.Topic != evidence.TopicReach || len(f.Targets) == 0 {
			continue
		}
		f.Changes = slices.DeleteFunc(f.Changes, func(i int) bool {
			c := report.Changes[i].Capability
			if c == nil || c.Flow != nil || !slices.Contains(e.Targets, cmp.Or(c.Target, c.From)) {
				return false
			}
			e.Changes, f.Targets = append(e.Changes, i), slices.DeleteFunc(f.Targets, func(target string) bool { return target == cmp.Or(c.Target, c.From) })
			return true
		})
		if len(f.Changes) == 0 {
			return true
		}
		first := report.Changes[f.Changes[0]]
		f.At, f.When, f.Components = first.At, first.When, nil
		for _, i := range f.Changes {
			f.Components = inspect.Union(f.Components, report.Changes[i].Components)
		}
		f.Components = inspect.NotNil(f.Components)
	}
	return false
}
