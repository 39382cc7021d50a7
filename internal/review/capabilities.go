package review

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/code"
	"github.com/waybill-dev/waybill/internal/host"
	"github.com/waybill-dev/waybill/internal/inspect"
)

// ranked maps each capability to the highest rank at which something has it.
type ranked map[code.Key]evidence.When

func (r ranked) add(uses []code.Use) {
	for _, use := range uses {
		if when := r[use.Key]; when != use.When {
			r[use.Key] = when.Max(use.When)
		}
	}
}

// abilities holds the highest rank at which one side of a package can do each thing, for each host and under "" for any.
type abilities struct {
	ranks map[string]map[code.Identity]evidence.When
	// alike caches loosely.
	alike map[code.Key]code.Identity
}

// loosely leaves out of a use what is no news: a version or a hash in a path, and which dependency or variable a known target comes by.
func (a abilities) loosely(use code.Use) code.Identity {
	id, known := a.alike[use.Key]
	if known {
		return id
	}
	id = use.Identity
	if id.From = withoutVersions(id.From); id.Target != "" && id.Kind != evidence.FlowKind && id.Kind != evidence.Eval {
		id.From = ""
	}
	if isPath := id.Kind == evidence.Read || id.Kind == evidence.Write || id.Kind == evidence.Delete; isPath && id.Target != "" {
		// A folder and what is in it are one place, unless that is the whole of a home or a project.
		if id.Target = withoutVersions(id.Target); strings.Contains(strings.Trim(id.Target, "/"), "/") && id.Kind != evidence.Delete {
			id.Target, id.Certainty = strings.TrimSuffix(id.Target, "/"), evidence.Literal
		}
	}
	a.alike[use.Key] = id
	return id
}

func abilitiesOf(pkg *inspect.Package) abilities {
	a := abilities{map[string]map[code.Identity]evidence.When{"": {}}, map[code.Key]code.Identity{}}
	exact, byKey := map[string]ranked{}, map[code.Key]code.Use{}
	add := func(hostName string, uses []code.Use) {
		if exact[hostName] == nil {
			exact[hostName], a.ranks[hostName] = ranked{}, map[code.Identity]evidence.When{}
		}
		exact[hostName].add(uses)
		for _, use := range uses {
			byKey[use.Key] = use
		}
	}
	add("", pkg.Unreached)
	for _, c := range pkg.Components {
		add(c.Host, c.Uses)
	}
	for hostName, ranks := range exact {
		for key, when := range ranks {
			id := a.loosely(byKey[key])
			a.ranks[hostName][id], a.ranks[""][id] = a.ranks[hostName][id].Max(when), a.ranks[""][id].Max(when)
		}
	}
	return a
}

// has reports whether a host, or with "" any host, gets a use. To run sooner is news, and so is to stop running unasked.
func (a abilities) has(hostName string, use code.Use, delta evidence.Delta) bool {
	when := a.ranks[hostName][a.loosely(use)]
	if delta == evidence.Removed && !use.When.AtLeast(evidence.Automatic) {
		return when.AtLeast(use.When.Min(evidence.Instructed))
	}
	// What runs at install and what runs at every start both run unasked.
	return when.AtLeast(use.When.Min(evidence.Automatic))
}

// compareCapabilities returns what each component gains and loses. Components that gain the same thing share one change.
func (c *comparison) compareCapabilities(pairs []componentPair, before, after *inspect.Package) []evidence.Change {
	gained := c.oneWay(evidence.Added, evidence.After, after, before)
	lost := c.oneWay(evidence.Removed, evidence.Before, before, after)
	for _, p := range pairs {
		gained.component(p.after, p.before)
		lost.component(p.before, p.after)
	}
	gained.unreached()
	lost.unreached()
	blind := sync.OnceValue(func() *blindSpots { return findBlindSpots(c.after, after) })
	old := sync.OnceValue(func() *blindSpots { return findBlindSpots(c.before, before) })
	found := slices.Concat(
		slices.DeleteFunc(slices.Clone(gained.changes), func(gain *changedUse) bool {
			return lost.tookOver(gain) || gain.use.IsRough && old().mayHaveHidden(gain.use, blind())
		}),
		slices.DeleteFunc(slices.Clone(lost.changes), func(loss *changedUse) bool {
			return gained.tookOver(loss) || blind().mayHide(loss.use, old())
		}),
	)
	slices.SortStableFunc(found, func(a, b *changedUse) int { return inspect.CompareUses(a.use, b.use) })
	c.noteShifts(found, before, after)
	changes := make([]evidence.Change, len(found))
	for i, change := range found {
		if changes[i] = change.Change; change.PackageWide {
			changes[i].OnlyFor = nil
		}
		if file := c.changed[change.At.Path]; change.Side == evidence.After && file != nil && file.Generated && !change.Covered {
			changes[i].Covered = old().hadAsVague(change.use)
		}
	}
	return changes
}

// difference collects the capabilities that one side of a package has and the other lacks.
type difference struct {
	delta       evidence.Delta
	side        evidence.Side
	excerpts    bool
	pkg, other  *inspect.Package
	elsewhere   func() abilities
	changes     []*changedUse
	changeIndex map[rankedKey]*changedUse
}

type changedUse struct {
	evidence.Change
	use code.Use
}

type rankedKey struct {
	key  code.Key
	when evidence.When
}

func (c *comparison) oneWay(delta evidence.Delta, side evidence.Side, pkg, other *inspect.Package) *difference {
	return &difference{
		delta: delta, side: side, excerpts: c.excerpts, pkg: pkg, other: other,
		elsewhere: sync.OnceValue(func() abilities { return abilitiesOf(other) }), changeIndex: map[rankedKey]*changedUse{},
	}
}

// tookOver reports whether a change in the other direction is only a move from one component to another. A grant belongs to its page.
func (d *difference) tookOver(opposite *changedUse) bool {
	own := d.changeIndex[rankedKey{opposite.use.Key, opposite.When}]
	return own != nil && opposite.use.Kind != evidence.Grant && len(opposite.OnlyFor) == 0
}

func (d *difference) component(component, counterpart *inspect.Component) {
	// A dependency's only capability is itself, and is reported as the component.
	if component == nil || component.Kind == "dependency" {
		return
	}
	if counterpart == nil && oneSided(d.delta, component, d.other) == evidence.UnknownDelta || counterpart != nil && isUnread(counterpart) {
		return
	}
	counterpart = cmp.Or(counterpart, &inspect.Component{Component: &host.Component{}})
	has := make(ranked, len(counterpart.Uses))
	has.add(counterpart.Uses)
	for _, use := range component.Uses {
		when, known := has[use.Key]
		switch {
		case known && (when.AtLeast(use.When) || d.delta == evidence.Removed):
		case use.Kind == evidence.Grant && counterpart.AllTools:
		default:
			change := d.add(use)
			change.Covered = (change.Covered || len(change.Components) == 0) && d.delta == evidence.Added && hasWiderGrant(counterpart, use)
			if !slices.Contains(change.Hosts, component.Host) {
				change.Hosts = inspect.Union(change.Hosts, []string{component.Host})
				if !d.elsewhere().has(component.Host, use, d.delta) {
					change.OnlyFor = append(change.OnlyFor, component.Host)
				}
			}
			change.Components = append(change.Components, component.ID)
			if change.Capability.Components = change.Components; change.Capability.Flow != nil {
				change.Capability.Flow.Components = change.Components
			}
		}
	}
}

// hasWiderGrant reports whether a component may use a tool in every way, or with every command that starts as a grant's does.
func hasWiderGrant(component *inspect.Component, grant code.Use) bool {
	return grant.Kind == evidence.Grant && slices.ContainsFunc(component.Uses, func(had code.Use) bool {
		start, isOpen := strings.CutSuffix(had.Target, "*)")
		return had.Kind == evidence.Grant && had.When.AtLeast(grant.When) &&
			(strings.HasPrefix(grant.Target, had.Target+"(") || isOpen && strings.HasPrefix(start, "Bash(") && strings.HasPrefix(grant.Target, start))
	})
}

func (d *difference) unreached() {
	same := ranked{}
	same.add(d.other.Unreached)
	for _, use := range d.pkg.Unreached {
		if same[use.Key] == "" && !d.elsewhere().has("", use, d.delta) {
			d.add(use)
		}
	}
}

func (d *difference) add(use code.Use) *changedUse {
	key := rankedKey{use.Key, use.When}
	change := d.changeIndex[key]
	if change == nil {
		c := inspect.Capability(use, d.excerpts)
		c.Components = []string{}
		change = &changedUse{use: use, Change: evidence.Change{
			Change: d.delta, Kind: string(c.Kind), Name: c.Target, Hosts: []string{}, When: c.When, Class: c.Class, At: c.At,
			Side: d.side, Capability: &c, PackageWide: !d.elsewhere().has("", use, d.delta), Narrows: d.delta == evidence.Removed,
		}}
		d.changeIndex[key], d.changes = change, append(d.changes, change)
	}
	return change
}
