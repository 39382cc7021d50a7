package review

import (
	"regexp"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/document"
	"github.com/waybill-dev/waybill/internal/inspect"
)

var (
	// removable holds the kinds that only add to what an agent does. A setting, a rule or a lock file may be what holds it back.
	removable = strings.Fields("hook mcp-server mcp-tool lsp-server monitor module skill command agent workflow output-style theme bin lifecycle-script dependency listing")
	// granting and restricting match the names of fields and settings that list what is allowed, and what is not.
	granting    = regexp.MustCompile(`^(allow|allowed-tools|allowedTools|tools)$`).MatchString
	restricting = regexp.MustCompile(`(?i)(^|\.)(deny|denied|ask$|disallowed|disable|exclude|blocked|sandbox)`).MatchString
	// deciding matches the events at which a hook can stop what the agent is about to do, and refusing the ways in which it says so.
	deciding = regexp.MustCompile(`(?i)^(pretool|permission|before|userprompt|configchange)`).MatchString
	refusing = regexp.MustCompile(`(?i)exit(code)?\W{1,4}2\b|return 2\b|\b(deny|block)\b|["']ask\\?["']`)
)

// noteDirection marks a change that only takes something away, and one that lifts a restriction.
func (c *comparison) noteDirection(change *evidence.Change, p componentPair) {
	switch {
	case p.before == nil || p.before.Loads == evidence.LoadsNo || change.Change == evidence.UnknownDelta:
	case p.after == nil || p.after.Loads == evidence.LoadsNo:
		names := []string{p.before.Name}
		for _, field := range p.before.Fields {
			names = append(names, field.Name)
		}
		isSetting := p.before.Kind == "setting"
		mayRefuse, isSeen := c.isGuard(p.before)
		if mayRefuse && !isSeen {
			change.Shift = evidence.NoRefusalSeen
		}
		change.Loosens = p.before.Kind == "policy" || isSetting && slices.ContainsFunc(names, restricting) || mayRefuse
		onlyGrants := isSetting && p.before.Name == "permissions" && !slices.ContainsFunc(names[1:], func(name string) bool { return name != "allow" })
		change.Narrows = !change.Loosens && (onlyGrants || slices.Contains(removable, p.before.Kind))
	default:
		change.Narrows = !slices.ContainsFunc(change.Fields, func(name string) bool { return !granting(name) }) && grantsFewer(p)
		change.Loosens = p.after.AllTools && !p.before.AllTools || slices.ContainsFunc(change.Fields, func(name string) bool {
			kept := entries(p.after.Declaration, name)
			return (restricting(name) || p.before.Kind == "setting" && restricting(p.before.Name)) &&
				slices.ContainsFunc(entries(p.before.Declaration, name), func(entry string) bool { return entry != "false" && !slices.Contains(kept, entry) })
		})
	}
}

// entries returns the items of the list, or the one value, that a field of a declaration holds.
func entries(declaration *document.Node, field string) (items []string) {
	if declaration.Is(document.Object) {
		declaration = declaration.Get(strings.Split(field, ".")...)
	}
	for _, item := range declaration.OneOrMany() {
		for part := range strings.SplitSeq(item.Scalar(), ",") {
			items = append(items, strings.TrimSpace(part))
		}
	}
	return items
}

// grantsFewer reports whether a component's grants are some, and not all, of those that it had.
func grantsFewer(p componentPair) bool {
	grants := func(c *inspect.Component) (targets []string) {
		for _, capability := range c.Capabilities {
			if capability.Kind == evidence.Grant {
				targets = inspect.Union(targets, []string{capability.Target})
			}
		}
		return targets
	}
	had, has := grants(p.before), grants(p.after)
	// An agent that lists no tools has them all.
	if p.after.AllTools || len(has) == 0 && p.after.Kind == "agent" {
		return false
	}
	return len(has) < len(had) && len(inspect.Union(slices.Clone(had), has)) == len(had)
}

// isGuard reports whether a hook of the old version may refuse what the agent does, and whether its text says so. One that was not read whole may.
func (c *comparison) isGuard(hook *inspect.Component) (may, isSeen bool) {
	if hook.Kind != "hook" || !deciding(hook.Name) {
		return false, false
	}
	if len(hook.Runs) == 0 || refusing.MatchString(hook.Summary) {
		return true, true
	}
	for file := range hook.Files {
		data, isText := text(c.before.Snapshot.Get(file))
		if isText && refusing.Match(data) {
			return true, true
		}
		may = may || !isText
	}
	return may, false
}
