package code

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/code/value"
	"github.com/waybill-dev/waybill/internal/snapshot"
)

// hole stands in a path for a part that is not known.
const hole = "\x00"

// The anchors of a place, besides "$NAME" for a variable and hole for a folder that is not known.
const (
	atSnapshot = "\x01"
	atProject  = "."
	atHome     = "~"
	atTemp     = "$TMPDIR"
	atSystem   = "/"
)

// place is a clean path with holes.
type place struct {
	anchor   string
	segments []string
	// from says where the first hole's content comes from.
	from string
	// relative is set when the code gave no folder.
	relative bool
}

func (p place) path() string { return path.Join(append([]string{"."}, p.segments...)...) }

func (p place) hasHole() bool {
	return slices.ContainsFunc(p.segments, func(segment string) bool { return strings.Contains(segment, hole) })
}

// places returns where a path can lead, starting from the current folder.
func (s *scene) places(v value.Value) []place {
	var places []place
	for _, a := range v {
		p, text := s.spell(a)
		switch {
		case !a.IsString():
			places = append(places, place{anchor: hole})
		case p.anchor != "":
			places = append(places, p.descend(text))
		case text != "":
			for _, dir := range s.dir {
				base, folder := s.spell(dir)
				if base.relative = true; p.from != "" || base.anchor != hole {
					base.from = p.from
				}
				places = append(places, base.descend(folder+"/"+text))
			}
		}
	}
	return places
}

// absolute returns a folder's path as it stays after a change of folder.
func (s *scene) absolute(v value.Value) value.Value {
	return v.Each(func(one value.Value) value.Value {
		if p, _ := s.spell(one[0]); p.anchor != "" {
			return one
		}
		return value.Concat(s.dir, value.Slash, one)
	}).OrOpaque()
}

// spell returns where a path is anchored, if anywhere, and the rest of it as text.
func (s *scene) spell(a *value.Alt) (p place, text string) {
	fresh := true
	for _, part := range a.Parts {
		anchor, rest := "", ""
		switch part.Kind {
		case value.Rebase:
			text, fresh = text+"/", true
			continue
		case value.Text:
			rest = strings.Map(func(r rune) rune {
				if r == '*' || r == '?' || r == 0 {
					return 0
				}
				return r
			}, part.Text)
			if fresh && (rest == "~" || strings.HasPrefix(rest, "~/")) {
				anchor, rest = atHome, rest[1:]
			} else if rest = strings.TrimPrefix(rest, "file://"); fresh && strings.HasPrefix(rest, "/") {
				anchor = atSystem
			} else if rest == "" {
				continue
			}
		case value.Root:
			anchor = atSnapshot
		case value.Home:
			anchor = atHome
		case value.Temp:
			anchor = atTemp
		case value.Cwd:
			anchor = atProject
		default:
			first := p.anchor == "" && text == ""
			switch {
			case first && part.Kind == value.Env && isIdentifier(part.Text):
				anchor = "$" + part.Text
			case first || fresh && p.anchor == atProject && text == "/":
				anchor = hole
			default:
				rest = hole
			}
		}
		switch {
		case anchor == "":
			text += rest
		case fresh:
			p, text = place{anchor: anchor}, rest
		default:
			text += hole
		}
		if p.from == "" && (rest == hole || anchor == hole) && part.Kind != value.Text {
			p.from = s.originOf(part)
		}
		fresh = false
	}
	if p.anchor != "" && p.anchor != hole && text != "" && text[0] != '/' && text[0] != 0 {
		p.anchor, p.from = hole, strings.TrimPrefix(p.from, hole) // "$NAME.bak" is beside its anchor, not in it
	}
	return p, text
}

// descend adds a relative path.
func (p place) descend(text string) place {
	if p.anchor == "" {
		p.anchor = atProject
	}
	for segment := range strings.SplitSeq(text, "/") {
		last := len(p.segments) - 1
		switch {
		case segment == "" || segment == ".":
		case segment != "..":
			p.segments = append(p.segments, segment)
		case last >= 0 && strings.Contains(p.segments[last], hole):
			p.segments[last] = hole
		case last >= 0 && p.segments[last] != "..":
			p.segments = p.segments[:last]
		case p.anchor[0] == '$' && p.anchor != atTemp:
			p.anchor, p.from = hole, p.anchor
		case p.anchor != atSystem && p.anchor != hole:
			p.segments = append(p.segments, segment)
		}
	}
	return p
}

// target words a place for a report.
func (s *scene) target(p place) (target string, certainty evidence.Certainty, from string) {
	anchor, rest := p.anchor, strings.Join(p.segments, "/")
	switch {
	case anchor == hole:
		return "", evidence.UnknownTarget, p.from
	case anchor[0] == '$' && anchor != atTemp && (rest == "" || rest[0] == 0) && !isFolderVariable(anchor):
		return "", evidence.UnknownTarget, anchor
	case anchor == atSnapshot:
		if anchor, rest = "$PLUGIN_ROOT", relativeTo(s.root, p.segments); s.project {
			anchor = atProject
		}
	case anchor == atSystem:
		anchor = ""
	}
	target, _, open := strings.Cut(strings.TrimSuffix(anchor+"/"+rest, "/"), hole)
	if cut := strings.IndexFunc(target[min(len(anchor), len(target)):], isOddInPath); cut >= 0 || len(target) > 300 {
		// What does not look like a path may be code or a secret: only the folder before it is kept.
		target, open = target[:strings.LastIndexByte(target[:min(300, len(anchor)+max(cut, 0)+1)], '/')+1], true
	}
	switch {
	case target == "" && !open:
		return "/", evidence.Literal, ""
	case !open:
		return target, evidence.Literal, ""
	case target == "/" || target == "./" && p.relative:
		return "", evidence.UnknownTarget, p.from
	}
	return target, evidence.Prefix, ""
}

func isFolderVariable(name string) bool {
	return slices.ContainsFunc([]string{"_DATA", "_HOME", "_CONFIG_DIR", "APPDATA"}, func(end string) bool { return strings.HasSuffix(name, end) })
}

func isOddInPath(r rune) bool {
	return r != 0 && !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("/._-@+~ #", r)
}

func relativeTo(root string, segments []string) string {
	var up string
	if root != "." {
		folders := strings.Split(root, "/")
		for len(folders) > 0 && len(segments) > 0 && folders[0] == segments[0] {
			folders, segments = folders[1:], segments[1:]
		}
		up = strings.Repeat("../", len(folders))
	}
	return up + strings.Join(segments, "/")
}

// touches records that a path is read, written or deleted.
func (s *scene) touches(kind evidence.CapabilityKind, v value.Value) {
	if len(v) == 0 {
		v = value.Opaque
	}
	v = v.Without(func(a *value.Alt) bool {
		text, isLiteral := a.Literal()
		return isLiteral && (text == "" || text == ":memory:" || len(text) == 1 && (isDigit(text[0]) || text == "-")) || isStream(a.Prefix())
	})
	for _, p := range s.places(v) {
		if kind == evidence.Read {
			p = s.readsOwn(p)
		}
		target, certainty, from := s.target(p)
		s.can(Identity{Kind: kind, Target: target, Certainty: certainty, From: from})
	}
}

func isStream(p string) bool {
	return oneOf(p, "/dev/null /dev/stdin /dev/stdout /dev/stderr /dev/zero /dev/urandom /dev/random") || strings.HasPrefix(p, "/dev/fd/")
}

// readsOwn gives the files of the package that are read the rank of what reads them.
func (s *scene) readsOwn(p place) place {
	p = s.onPage(p)
	if p.anchor != atSnapshot {
		return p
	}
	if !s.saysNothing(p) {
		for _, found := range s.matching(p) {
			s.reaches(found)
		}
	}
	return p
}

// saysNothing reports whether a pattern gives neither a file's name nor its folder, and so would raise the whole package.
func (s *scene) saysNothing(p place) bool {
	return p.hasHole() && strings.Trim(relativeTo(s.root, p.segments), hole+"/.") == ""
}

// onPage returns a relative path in a page as the package's file, if there is one of that name.
func (s *scene) onPage(p place) place {
	if !p.relative && p.anchor != hole && p.anchor[0] != '$' || p.hasHole() || len(p.segments) == 0 {
		return p
	}
	for i, base := range s.bases {
		if found := s.snap.Resolve(base + "/" + p.path()); found.Entry != nil && (i == 0 || len(p.segments) > 1) {
			return place{anchor: atSnapshot, segments: strings.Split(found.Path, "/")}
		}
	}
	if len(s.bases) > 0 && len(p.segments) == 1 {
		if e := s.snap.File(s.bases[0] + "/scripts/" + p.path()); IsCode(e) {
			return place{anchor: atSnapshot, segments: strings.Split(e.Path, "/")}
		}
	}
	return p
}

// matching returns the entries that a place in the snapshot can be. A hole stands for part of one name.
func (s *scene) matching(p place) []snapshot.Found {
	first := slices.IndexFunc(p.segments, func(segment string) bool { return strings.Contains(segment, hole) })
	if first < 0 {
		return []snapshot.Found{s.snap.Resolve(p.path())}
	}
	folder := s.snap.Resolve(place{segments: p.segments[:first]}.path())
	if folder.Outcome != snapshot.IsFolder {
		return nil
	}
	pattern := strings.NewReplacer(hole, "*", "[", `\[`, `\`, `\\`).Replace(strings.Join(p.segments[first:], "/"))
	var matches []snapshot.Found
	for _, e := range s.snap.Under(folder.Path) {
		if ok, _ := path.Match(pattern, snapshot.Rel(folder.Path, e.Path)); ok {
			matches = append(matches, s.snap.Resolve(e.Path))
		}
	}
	return matches
}

// origin says where the unknown part of a value comes from.
func (s *scene) origin(a *value.Alt) string {
	for _, part := range a.Parts {
		if from := s.originOf(part); from != "" {
			return from
		}
	}
	return ""
}

func (s *scene) originOf(part value.Part) string {
	switch part.Kind {
	case value.Unknown:
		return part.Text
	case value.Env:
		if isIdentifier(part.Text) {
			return "$" + part.Text
		}
	case value.Arg:
		return value.FromArguments
	case value.Content:
		return s.fileName(part.Ref.Path)
	}
	return ""
}

// fileName names the file that something was read from, by its usual place if it has several.
func (s *scene) fileName(v value.Value) string {
	name := value.FromFile
	if s.depth > maxDepth {
		return name
	}
	inner := s.with(func(s *scene) { s.depth += maxDepth / 2 })
	for _, p := range inner.places(v) {
		target, certainty, _ := s.target(p)
		if certainty == evidence.Literal && (strings.HasPrefix(name, "a ") || strings.HasPrefix(target, "~/.") && !strings.HasPrefix(name, "~/.")) {
			name = target
		}
	}
	return name
}
