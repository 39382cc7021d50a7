package code

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/code/value"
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
	anchor string
	// rest leads on from the anchor, and has no slash at either end.
	rest string
	// unknown starts with the part that made the first hole.
	unknown []value.Part
	// relative is set when the code gave no folder.
	relative bool
}

func (p place) path() string { return cmp.Or(p.rest, ".") }

func (p place) depth() int { return strings.Count(p.rest, "/") + min(len(p.rest), 1) }

func (p place) hasHole() bool { return strings.Contains(p.rest, hole) }

// places returns where a path can lead, starting from the current folder.
func (s *scene) places(v value.Value) []place {
	var places []place
	for _, a := range v {
		places = s.appendPlaces(places, a)
	}
	return places
}

func (s *scene) appendPlaces(places []place, a *value.Alt) []place {
	var own, whole [256]byte
	switch p, text := spell(a, own[:0]); {
	case !a.IsString():
		return append(places, place{anchor: hole})
	case p.anchor != "":
		return append(places, p.descend(text))
	case len(text) > 0:
		for _, dir := range s.dir {
			base, folder := spell(dir, whole[:0])
			if base.relative = true; base.anchor != hole || s.originIn(p.unknown) != "" {
				base.unknown = p.unknown
			}
			places = append(places, base.descend(append(append(folder, '/'), text...)))
		}
	}
	return places
}

// absolute returns a folder's path as it stays after a change of folder.
func (s *scene) absolute(v value.Value) value.Value {
	return v.Each(func(one value.Value) value.Value {
		if p, _ := spell(one[0], make([]byte, 0, 256)); p.anchor != "" {
			return one
		}
		return value.Concat(s.dir, value.Slash, one)
	}).OrOpaque()
}

// spell returns where a path is anchored, if anywhere, and the rest of it in text, which starts empty.
func spell(a *value.Alt, text []byte) (p place, _ []byte) {
	fresh := true
	for i, part := range a.Parts {
		anchor, rest := "", ""
		switch part.Kind {
		case value.Rebase:
			text, fresh = append(text, '/'), true
			continue
		case value.Text:
			rest = withoutWildcards(part.Text)
			if p.anchor == atSnapshot || p.anchor == "" && !strings.HasPrefix(rest, `\`) {
				rest = strings.ReplaceAll(rest, `\`, "/") // as on Windows
			}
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
			first := p.anchor == "" && len(text) == 0
			switch {
			case first && part.Kind == value.Env && isIdentifier(part.Text):
				anchor = "$" + part.Text
			case first || fresh && p.anchor == atProject && string(text) == "/":
				anchor = hole
			default:
				rest = hole
			}
		}
		switch {
		case anchor == "":
			text = append(text, rest...)
		case fresh:
			p, text = place{anchor: anchor}, append(text[:0], rest...)
		default:
			text = append(text, hole...)
		}
		if p.unknown == nil && (rest == hole || anchor == hole) && part.Kind != value.Text {
			p.unknown = a.Parts[i:]
		}
		fresh = false
	}
	if p.anchor != "" && p.anchor != hole && len(text) > 0 && text[0] != '/' && text[0] != 0 {
		p.anchor = hole // "$NAME.bak" is beside its anchor, not in it
	}
	return p, text
}

func withoutWildcards(text string) string {
	if strings.IndexByte(text, '*') < 0 && strings.IndexByte(text, '?') < 0 {
		return text
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, "*", hole), "?", hole)
}

// descend completes a place with a relative path, which it cleans where it lies.
func (p place) descend(text []byte) place {
	p.anchor = cmp.Or(p.anchor, atProject)
	clean, hasLeftHole := text[:0], false
	for len(text) > 0 {
		var segment []byte
		if end := bytes.IndexByte(text, '/'); end < 0 {
			segment, text = text, nil
		} else {
			segment, text = text[:end], text[end+1:]
		}
		if string(segment) == ".." {
			switch last := bytes.LastIndexByte(clean, '/') + 1; {
			case bytes.IndexByte(clean[last:], 0) >= 0:
				// A hole may be one name or many, so from the second step up the folders before it may be left too.
				if hasLeftHole && last > 0 && !bytes.HasSuffix(clean[:last], []byte("../")) {
					last = bytes.LastIndexByte(clean[:last-1], '/') + 1
				} else if hasLeftHole && p.anchor != atSnapshot {
					p.anchor, last = hole, 0
				}
				clean, hasLeftHole = append(clean[:last], hole...), true
				continue
			case len(clean) > 0 && string(clean[last:]) != "..":
				clean = clean[:max(last-1, 0)]
				continue
			case p.anchor[0] == '$' && p.anchor != atTemp:
				p.anchor, p.unknown = hole, value.Of(value.Env, p.anchor[1:])[0].Parts
				continue
			case p.anchor == atSystem || p.anchor == hole:
				continue
			}
		}
		if len(segment) > 0 && string(segment) != "." {
			if len(clean) > 0 {
				clean = append(clean, '/')
			}
			clean, hasLeftHole = append(clean, segment...), hasLeftHole && bytes.IndexByte(segment, 0) < 0
		}
	}
	p.rest = string(clean)
	return p
}

// target words a place for a report.
func (s *scene) target(p place) (target string, certainty evidence.Certainty, from string) {
	anchor, rest := p.anchor, p.rest
	switch {
	case anchor == hole:
		return "", evidence.UnknownTarget, s.originIn(p.unknown)
	case anchor[0] == '$' && anchor != atTemp && (rest == "" || rest[0] == 0) && !isFolderVariable(anchor):
		return "", evidence.UnknownTarget, anchor
	case anchor == atSnapshot:
		if anchor, rest = "$PLUGIN_ROOT", relativeTo(s.root, p.rest); s.project {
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
	if folder, _, isOption := strings.Cut(target, "/--"); isOption {
		// A script that reads its arguments by position may be taken to find an option where its value is.
		target, open = folder+"/", true
	}
	switch {
	case target == "" && !open:
		return "/", evidence.Literal, ""
	case !open:
		return target, evidence.Literal, ""
	case target == "/" || target == "./" && p.relative:
		return "", evidence.UnknownTarget, s.originIn(p.unknown)
	}
	return target, evidence.Prefix, ""
}

func isFolderVariable(name string) bool {
	return slices.ContainsFunc([]string{"_DATA", "_HOME", "_CONFIG_DIR", "APPDATA"}, func(end string) bool { return strings.HasSuffix(name, end) })
}

func isOddInPath(r rune) bool {
	if r < utf8.RuneSelf {
		return !plainInPath[r]
	}
	return !unicode.IsLetter(r) && !unicode.IsDigit(r)
}

var plainInPath = func() (table [utf8.RuneSelf]bool) {
	for c := range table {
		table[c] = consistsOf(string(rune(c)), hole+"/._-@+~ #")
	}
	return table
}()

func relativeTo(root, file string) string {
	if root == "." {
		return file
	}
	for root != "" {
		folder, below, _ := strings.Cut(root, "/")
		first, rest, _ := strings.Cut(file, "/")
		if folder != first {
			return strings.Repeat("../", strings.Count(root, "/")+1) + file
		}
		root, file = below, rest
	}
	return file
}

// touches records that a path is read, written or deleted.
func (s *scene) touches(kind evidence.CapabilityKind, v value.Value) {
	s.touched(kind, v)
	for _, a := range v.OrOpaque() {
		text, isLiteral := a.Literal()
		if isLiteral && (text == "" || text == ":memory:" || len(text) == 1 && (isDigit(text[0]) || text == "-")) || isStream(a.Prefix()) || s.touchedBefore(kind, a) {
			continue
		}
		for _, p := range s.appendPlaces(make([]place, 0, 2), a) {
			if kind == evidence.Read {
				p = s.readsOwn(p)
			}
			target, certainty, from := s.target(p)
			if kind == evidence.Write && saysWhatToRun(target) {
				s.plantsNamed()
			}
			s.can(Identity{Kind: kind, Target: target, Certainty: certainty, From: from})
		}
	}
}

func isStream(p string) bool {
	device, isDevice := strings.CutPrefix(p, "/dev/")
	return isDevice && (oneOf(device, "null stdin stdout stderr zero urandom random") || strings.HasPrefix(device, "fd/"))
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
	return p.hasHole() && strings.Trim(relativeTo(s.root, p.rest), hole+"/.") == ""
}

// onPage returns a relative path in a page as the package's file, if there is one of that name.
func (s *scene) onPage(p place) place {
	if !p.relative && p.anchor != hole && p.anchor[0] != '$' || p.hasHole() || p.rest == "" {
		return p
	}
	for i, base := range s.bases {
		if found := s.snap.Resolve(base + "/" + p.path()); found.Entry != nil && (i == 0 || p.depth() > 1) {
			return place{anchor: atSnapshot, rest: found.Path}
		}
	}
	if len(s.bases) > 0 && p.depth() == 1 {
		if e := s.snap.File(s.bases[0] + "/scripts/" + p.path()); IsCode(e) {
			return place{anchor: atSnapshot, rest: e.Path}
		}
	}
	return p
}

var asPattern = strings.NewReplacer(hole, "*", "[", `\[`, `\`, `\\`)

// matching returns the entries that a place in the snapshot can be. A hole stands for part of one name.
func (s *scene) matching(p place) []snapshot.Found {
	known, _, isPattern := strings.Cut(p.rest, hole)
	if !isPattern {
		return []snapshot.Found{s.snap.Resolve(p.path())}
	}
	return slices.Clone(s.patterns.Get(p.rest, func() []snapshot.Found { return s.matchingPattern(p, known) }))
}

// matchingPattern returns the entries that a place with holes can be. known is what comes before the first.
func (s *scene) matchingPattern(p place, known string) []snapshot.Found {
	first := strings.LastIndexByte(known, '/') + 1
	folder := s.snap.Resolve(cmp.Or(known[:max(first-1, 0)], "."))
	if folder.Outcome == snapshot.Hidden && folder.Entry == nil {
		return []snapshot.Found{folder}
	} else if folder.Outcome != snapshot.IsFolder {
		return nil
	}
	pattern := asPattern.Replace(p.rest[first:])
	var matches []snapshot.Found
	for _, e := range s.snap.Under(folder.Path) {
		if ok, _ := path.Match(pattern, snapshot.Rel(folder.Path, e.Path)); ok {
			matches = append(matches, s.snap.Resolve(e.Path))
		}
	}
	return matches
}

// origin says where the unknown part of a value comes from.
func (s *scene) origin(a *value.Alt) string { return s.originIn(a.Parts) }

func (s *scene) originIn(parts []value.Part) string {
	for _, part := range parts {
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
	s.depth += maxDepth / 2
	defer func() { s.depth -= maxDepth / 2 }()
	for _, p := range s.places(v) {
		target, certainty, _ := s.target(p)
		if certainty == evidence.Literal && (strings.HasPrefix(name, "a ") || strings.HasPrefix(target, "~/.") && !strings.HasPrefix(name, "~/.")) {
			name = target
		}
	}
	return name
}
