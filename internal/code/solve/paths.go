package solve

import (
	"path"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/internal/code/value"
)

var folderAbove = value.Of(value.Unknown, "a search of the folders above")[0]

// parent returns the folders that hold some paths. A search upwards is followed through the package.
// Elsewhere it ends anywhere, and each level would be a target of its own.
func (s *solver) parent(v *set, isPath bool) *set {
	const farthest = "/../../../../../../.."
	return s.each(s.texts(v), func(a *atom) *set {
		switch alt := a.described(); {
		case alt.Key() == folderAbove.Key(), len(alt.Parts) > 0 && strings.HasSuffix(alt.Parts[len(alt.Parts)-1].Text, farthest),
			!alt.Holds(1<<value.Root) && s.at.fn.FeedsItself(s.at.pc):
			return s.textOf(folderAbove.AsPath(isPath)[0]).set()
		default:
			return s.imported(value.Parent(alt.Value())[0].AsPath(isPath), kindText)
		}
	})
}

func (s *solver) baseName(v *set) *set {
	return s.mapText(v, func(one value.Value) value.Value {
		if parts := one[0].Parts; len(parts) > 0 {
			last := parts[len(parts)-1]
			if name := path.Base(last.Text); last.Kind == value.Text && name != ".." && (len(parts) == 1 || strings.Contains(last.Text, "/")) {
				return value.String(name)
			}
		}
		return value.Derived(one)[0].AsPath(false)
	})
}

// joinPath joins the elements of a path. With rebases, an absolute one starts afresh.
func (s *solver) joinPath(c *call, rebases, isPath bool) *set {
	values, separator := c.args, value.Slash
	if text, _ := c.arg(1).text(); len(values) == 2 && text == ".." && c.rest == nil {
		s.at.matters()
		return s.parent(values[0], isPath)
	}
	if c.rest != nil {
		values = append(slices.Clip(values), s.derive(c.rest, kindText))
	}
	if rebases {
		separator = value.Rebased
	}
	s.at.matters()
	return s.combine(values, separator, isPath)
}

// listing returns the paths that a function which lists a folder gives, where those start with the folder.
func (u *use) listing(folder *set) *set {
	var paths *set
	switch name := u.callee.name; name {
	case pathType + ".iterdir", pathType + ".glob", pathType + ".rglob":
		paths = u.combine([]*set{folder, u.anyText}, value.Slash, true)
	case "glob.glob", "glob.iglob":
		if len(u.args) == 1 && u.keyword("root_dir") == nil && u.keyword("dir_fd") == nil {
			paths = u.mapText(folder, func(one value.Value) value.Value { return value.Concat(beforeWildcard(one[0]), value.Opaque) })
		}
	}
	if paths == nil {
		return u.unknown
	}
	return u.looseList(tagResult, paths).set()
}

func beforeWildcard(pattern *value.Alt) value.Value {
	for _, wildcard := range []string{"*", "?", "["} {
		pattern = pattern.Split(wildcard)[0][0]
	}
	return pattern.Value()
}

// onSearchPath returns the files that the names of some programs stand for.
func (s *solver) onSearchPath(names *set) *set {
	return s.mapText(names, func(one value.Value) value.Value {
		if name, isLiteral := one.Literal(); isLiteral && !strings.ContainsAny(name, `/\`) {
			return value.Concat(value.Variable("PATH"), value.Slash, one)
		}
		return one
	})
}
