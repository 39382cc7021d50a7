package review

import (
	"bytes"
	"cmp"
	"path"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/code"
	"github.com/waybill-dev/waybill/internal/inspect"
)

// mostSearched bounds the bytes that are searched for the targets of one package. Past it no doubtful loss is claimed.
const mostSearched = 1 << 30

// blindSpots knows where a version of a package may do what it is not seen to do.
type blindSpots struct {
	// unknown holds the kinds of which it has a target that is not known, and idle what it has only in code that nothing reaches.
	unknown map[evidence.CapabilityKind]bool
	idle    map[code.Key]bool
	hasGap  bool
	// vague holds the uses whose targets are not known whole, and gaps counts the gaps in what runs unasked.
	vague map[code.Key]evidence.CapabilityKind
	gaps  int
	// rough holds the highest rank at which each file runs that was too complex to follow.
	rough map[string]evidence.When
	// open holds the highest rank at which each file has a target of some kind that is not known.
	open map[placedKind]evidence.When
	// texts holds the files that it reaches, or that a gap could.
	texts    [][]byte
	mentions map[string]bool
	searched int
}

type placedKind struct {
	path string
	kind evidence.CapabilityKind
}

func findBlindSpots(inv *inspect.Inventory, pkg *inspect.Package) *blindSpots {
	b := &blindSpots{unknown: map[evidence.CapabilityKind]bool{}, idle: map[code.Key]bool{}, vague: map[code.Key]evidence.CapabilityKind{}, mentions: map[string]bool{}, rough: map[string]evidence.When{}, open: map[placedKind]evidence.When{}}
	reached := map[string]bool{}
	for _, c := range pkg.Components {
		b.texts = append(b.texts, []byte(c.Summary))
		for file := range c.Files {
			reached[file] = true
		}
		for _, use := range c.Uses {
			if use.Certainty != evidence.Literal {
				b.unknown[use.Kind], b.vague[use.Key] = true, use.Kind
			}
			if key := (placedKind{use.Path(), use.Kind}); use.Certainty == evidence.UnknownTarget {
				b.open[key] = b.open[key].Max(use.When)
			}
			if use.IsRough {
				b.rough[use.Path()] = b.rough[use.Path()].Max(use.When)
			}
		}
	}
	for _, use := range pkg.Unreached {
		b.idle[use.Key] = true
	}
	for _, gap := range pkg.Gaps {
		if gap.When == evidence.Unreferenced {
			continue
		}
		if b.hasGap, reached[gap.At.Path] = true, true; gap.When.AtLeast(evidence.Automatic) {
			b.gaps++
		}
		for _, reach := range gap.Reach {
			for _, file := range inv.Behind(reach) {
				reached[file] = true
			}
		}
	}
	for file := range reached {
		if data, isText := text(inv.Snapshot.Get(file)); isText {
			b.texts = append(b.texts, data)
		}
	}
	return b
}

// mayHide reports whether a use of the old version may have only gone out of sight.
func (b *blindSpots) mayHide(use code.Use, old *blindSpots) bool {
	c := use.Capability(false)
	if c.Class == evidence.Declared {
		return false
	}
	kind, target := c.Kind, c.Target
	if c.Flow != nil {
		kind, target = evidence.CapabilityKind(c.Flow.To.Kind), c.Flow.To.Target
	}
	if !b.hasGap && !b.unknown[kind] && !b.idle[use.Key] {
		return false
	}
	if kind == evidence.Read && use.When.AtLeast(evidence.Automatic) && !use.IsRough && isSettings(path.Base(target)) && !b.isBlinderThan(old, kind) && b.spellings(target) < old.spellings(target) {
		return false
	}
	// A path is mostly written in parts, and the language of an eval not at all.
	name := strings.TrimLeft(path.Base("/"+cmp.Or(target, c.From)), "/$")
	// That a name is gone says nothing if it was put together at run time before.
	return name == "" || kind == evidence.Eval || b.mentioned(name) || !old.mentioned(name)
}

// isBlinderThan reports whether there is more that could hide a use of some kind than there was.
func (b *blindSpots) isBlinderThan(old *blindSpots, kind evidence.CapabilityKind) bool {
	for key, own := range b.vague {
		if own == kind && old.vague[key] == "" {
			return true
		}
	}
	return b.gaps > old.gaps
}

// spellings counts the places that name a file with its folder, since many files share a name such as config.json.
func (b *blindSpots) spellings(file string) (count int) {
	folder := strings.TrimPrefix(path.Base(path.Dir(file)), "$")
	for _, data := range b.texts {
		for _, between := range []string{"/", "}/", `", "`, `', '`, `" / "`} {
			count += bytes.Count(data, []byte(folder+between+path.Base(file)))
		}
	}
	return count
}

// mayHaveHidden reports whether a use of the new version may have only come into sight: its file was too complex to follow
// before too, and the name was there already. The gate holds all the same, for the gap over a changed file.
func (b *blindSpots) mayHaveHidden(use code.Use, current *blindSpots) bool {
	if !use.IsRough || use.Kind == evidence.FlowKind || use.Kind == evidence.Eval || !b.rough[use.Path()].AtLeast(use.When) {
		return false
	}
	switch name := strings.TrimLeft(path.Base("/"+cmp.Or(use.Target, use.From)), "/$"); {
	case use.Target == "" && (name == "" || name == "~" || strings.Contains(name, " ")):
		return b.unknown[use.Kind]
	case use.Kind == evidence.Network && use.Target != "":
		return b.mentioned("://" + name)
	case use.Kind == evidence.Exec && use.Target != "":
		return b.mentioned(`"` + name + `"`)
	default:
		// A name that is put together at run time is in neither version's text.
		return (b.mentioned(name) || use.Kind == evidence.Read && !current.mentioned(name)) && !use.Capability(false).Sensitive
	}
}

// hadAsVague reports whether a use names neither a target nor a file or variable that holds one, in a file that had unknown targets of its kind.
// Which value reaches a bundle's shared helper varies from build to build.
func (b *blindSpots) hadAsVague(use code.Use) bool {
	isNamed := use.Target != "" || use.From != "" && !strings.HasPrefix(use.From, "its ")
	return !isNamed && !use.Unpinned && use.Kind != evidence.FlowKind && b.open[placedKind{use.Path(), use.Kind}].AtLeast(use.When)
}

func (b *blindSpots) mentioned(name string) bool {
	found, known := b.mentions[name]
	if known {
		return found
	}
	found = b.searched > mostSearched
	for _, data := range b.texts {
		// The count does not depend on where the name is found, as the order of the texts is chance.
		b.searched += len(data)
		found = found || bytes.Contains(data, []byte(name))
	}
	b.mentions[name] = found
	return found
}
