package review

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/code"
	"github.com/waybill-dev/waybill/internal/inspect"
)

var (
	isSettings = regexp.MustCompile(`(?i)(^|[._-])(config|configuration|settings|preferences|prefs)([._-][\w.-]*)?$|\.(env|conf|cfg|ini)$|^\.\w+rc$|\.local\.md$`).MatchString
	// isOwnFolder matches a path in a folder where a package keeps its state.
	isOwnFolder = regexp.MustCompile(`^(\$PLUGIN_(ROOT|DATA)/[^/]+|\$PLUGIN_DATA|(/tmp|\$TMPDIR|~/\.cache)/[^/]+)/`).MatchString
	// isUsersChoice matches a variable, or a file in the home folder. Neither a project nor a server sets it.
	isUsersChoice = regexp.MustCompile(`^(~/|\$XDG_\w+/|\$\w+$)`).MatchString
)

// usesByKind lists what a package does, each once for a rank.
func usesByKind(pkg *inspect.Package) map[evidence.CapabilityKind][]code.Use {
	uses, seen := map[evidence.CapabilityKind][]code.Use{}, map[rankedKey]bool{}
	for _, c := range pkg.Components {
		for _, use := range c.Uses {
			if key := (rankedKey{use.Key, use.When}); !seen[key] {
				seen[key], uses[use.Kind] = true, append(uses[use.Kind], use)
			}
		}
	}
	return uses
}

// mostRelated bounds the gains and losses of a package that are set against all that it does. The others are told as they are.
const mostRelated = 2000

// noteShifts says of each gain and loss how it stands to what the other version does.
func (c *comparison) noteShifts(changes []*changedUse, before, after *inspect.Package) {
	if len(changes) == 0 {
		return
	}
	had, has := usesByKind(before), usesByKind(after)
	for _, change := range changes[:min(len(changes), mostRelated)] {
		switch use := change.use; {
		case use.When == evidence.Unreferenced:
		case change.Side == evidence.After:
			change.Shift = c.shiftOfGain(use, had[use.Kind], has[use.Kind])
		case c.isUsersSettings(use) && !slices.ContainsFunc(has[use.Kind], func(now code.Use) bool { return now.Key == use.Key && now.When.AtLeast(use.When) }):
			change.Shift = evidence.SettingsDropped
		case use.Kind == evidence.Dependency && use.Target != "" && slices.ContainsFunc(atRankOf(use, has[use.Kind]), func(now code.Use) bool { return now.Target == use.Target }),
			slices.ContainsFunc(atRankOf(use, has[use.Kind]), func(now code.Use) bool {
				return (isRenamed(use, now) || isRedirected(use, now)) && !includes(had[use.Kind], now)
			}):
			change.Shift = evidence.Replaced
		case includes(has[use.Kind], use):
			change.Shift = evidence.Demoted
		}
	}
}

func includes(uses []code.Use, use code.Use) bool {
	return slices.ContainsFunc(uses, func(other code.Use) bool { return other.Key == use.Key })
}

// atRankOf returns the uses that happen at least as readily as one does.
func atRankOf(use code.Use, uses []code.Use) []code.Use {
	return slices.DeleteFunc(slices.Clone(uses), func(other code.Use) bool { return !other.When.AtLeast(use.When.Min(evidence.Automatic)) })
}

func (c *comparison) shiftOfGain(use code.Use, had, has []code.Use) evidence.Shift {
	had = atRankOf(use, had)
	if use.Kind == evidence.Dependency {
		return c.shiftOfPin(use, had, atRankOf(use, has))
	}
	var shift evidence.Shift
	for _, old := range had {
		switch {
		case isRedirected(old, use):
			return evidence.Redirected
		case isRenamed(old, use) && !includes(has, old):
			return evidence.Replaced
		case use.Kind == evidence.Write && projectEntry(use.Target) != "" && projectEntry(use.Target) == projectEntry(old.Target):
			shift = evidence.Beside
		}
	}
	return shift
}

func (c *comparison) shiftOfPin(use code.Use, had, has []code.Use) evidence.Shift {
	holds := func(uses []code.Use, unpinned bool) bool {
		return slices.ContainsFunc(uses, func(other code.Use) bool {
			return other.Target == use.Target && other.Unpinned == unpinned && (other.Source == use.Source && other.From == use.From || use.Source == evidence.UnknownSource)
		})
	}
	switch {
	case use.Target == "":
	case !use.Unpinned && use.Source != evidence.UnknownSource && holds(had, true) && !holds(has, true):
		return evidence.Pinned
	case use.Unpinned && holds(had, false) && !holds(had, true):
		return evidence.Unpinned
	case use.Unpinned && holds(had, true):
		// The version is a variable, or a place in a format.
		asks := regexp.MustCompile(regexp.QuoteMeta(use.Target) + "(==|@)[\"'`]?[$%{]")
		old, _ := text(c.before.Snapshot.Get(use.Path()))
		if current, _ := text(c.after.Snapshot.Get(use.Path())); asks.Match(current) && !asks.Match(old) {
			return evidence.PinnedAtRunTime
		}
	}
	return ""
}

// isRedirected reports whether two uses send the same thing to an address of the user's choice, which they take from different places.
func isRedirected(old, use code.Use) bool {
	isOpen := use.Kind == evidence.Network && use.Target == "" || use.Kind == evidence.FlowKind && strings.HasSuffix(use.Target, string(evidence.ToNetwork))
	return isOpen && old.Target == use.Target && old.From != use.From && isUsersChoice(old.From) && isUsersChoice(use.From)
}

// isRenamed reports whether two uses are of files in one folder of the package's own state.
func isRenamed(old, use code.Use) bool {
	folder, _ := path.Split(use.Target)
	oldFolder, _ := path.Split(old.Target)
	return use.Kind != evidence.Exec && folder == oldFolder && old.Key != use.Key && isOwnFolder(folder) && !strings.Contains(use.Target, "..") &&
		!code.Sensitive(evidence.Capability{Kind: evidence.Write, Target: use.Target})
}

// projectEntry returns the name at the top of the user's project under which a path lies.
func projectEntry(target string) string {
	rest, isInProject := strings.CutPrefix(target, "./")
	if name, _, _ := strings.Cut(rest, "/"); isInProject && strings.Trim(name, ".") != "" {
		return name
	}
	return ""
}

// isUsersSettings reports whether a use of the old version reads a configuration file that it did not ship.
func (c *comparison) isUsersSettings(use code.Use) bool {
	if use.Kind != evidence.Read || use.Certainty != evidence.Literal || !isSettings(path.Base(use.Target)) {
		return false
	}
	own, isOwn := strings.CutPrefix(use.Target, "$PLUGIN_ROOT/")
	return !isOwn || !slices.ContainsFunc(c.before.Packages, func(pkg *inspect.Package) bool { return c.before.Snapshot.Get(path.Join(pkg.Root, own)) != nil })
}
