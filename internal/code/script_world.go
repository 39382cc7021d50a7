package code

import (
	"path"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/code/solve"
	"github.com/waybill-dev/waybill/internal/code/value"
)

// aside returns a scene whose findings are not kept.
func (p *script) aside() *scene {
	return p.with(func(s *scene) { s.node, s.traffic, s.isAside = &node{}, nil, true })
}

func (p *script) file(e *snapshot.Entry) solve.File {
	file := solve.File{Path: e.Path, Package: DependencyAt(e.Path)}
	if lang := p.lang.plain().refine(e); lang.isScript() && e.Readable() && !e.IsPointer() && !e.Binary {
		file.Module = p.cache.module(e, lang)
	}
	if strings.HasSuffix("/"+e.Path, "/__init__.py") {
		file.Folder = snapshot.Dir(e.Path)
	}
	return file
}

func (p *script) files(found []snapshot.Found) (files []solve.File) {
	for _, f := range found {
		files = append(files, p.file(f.Entry))
	}
	return files
}

// imported returns the files that a module's name can be.
func (p *script) imported(from *solve.File, name *value.Alt, search value.Value) []solve.File {
	text, isLiteral := name.Literal()
	switch {
	case p.lang != languagePython:
		return p.files(p.aside().javaScriptFiles(from.Path, name))
	case !isLiteral:
		return p.files(p.aside().pythonFiles(from, name, search))
	}
	return p.pythonFile(p.pythonModule(from, text, search))
}

func (p *script) pythonFile(module pythonModule) []solve.File {
	switch {
	case !module.isFound():
		return nil
	case module.file == nil:
		return []solve.File{{Folder: module.folder}}
	}
	return []solve.File{p.file(module.file)}
}

func (p *script) variableOfProgram(name string) value.Value {
	if p.root == "" {
		return value.Variable(name)
	}
	return general(p.variable(name))
}

func (p *script) originsRead(paths value.Value, site solve.Site) []value.Origin {
	origins := slices.Clone(p.originsOfContent(paths))
	for i := range origins {
		if origins[i].At == p.at {
			origins[i].At, _ = p.place(site)
		}
	}
	return origins
}

func (p *script) originsPrinted(op solve.Op, started value.Value, site solve.Site) []value.Origin {
	if p.isAside || p.alone {
		return nil
	}
	s := p.aside()
	s.at, _ = p.place(site)
	s.codeLine, s.input = 0, fromInput
	return s.starts(&solve.Fact{Op: op, Target: started}).Origins()
}

func (p *script) originAt(kind value.OriginKind, address value.Value, site solve.Site) value.Origin {
	origin := value.Origin{Kind: kind}
	if origin.At, _ = p.place(site); address != nil {
		s := p.aside()
		s.traffic = &traffic{}
		s.fetches(address, true)
		origin.Target = s.traffic.host()
	}
	return origin
}

// mayPrintOrigin reports whether a command names a client, a printer of the environment or a credential.
func mayPrintOrigin(commands value.Value) bool {
	return slices.ContainsFunc(commands, func(a *value.Alt) bool {
		return slices.ContainsFunc(a.Items(), func(item value.Item) bool { return mayPrintOrigin(item.Value) }) || slices.ContainsFunc(a.Parts, func(part value.Part) bool {
			return part.Kind == value.Text && slices.ContainsFunc(strings.Fields(part.Text), func(word string) bool {
				name := word[strings.LastIndexByte(word, '/')+1:]
				return clients[name] || streamers[name] || name == "env" || name == "printenv" || strings.Contains(word, ".") && isCredential("/"+strings.Trim(word, `"'`))
			})
		})
	})
}

// general returns what a script is given with less detail, so that the many ways of starting it come to few solutions.
// It keeps literals and paths in the package, and of all else the start and the kinds of origin.
func general(v value.Value) value.Value {
	return v.Each(func(one value.Value) value.Value {
		if parts := one[0].Parts; len(parts) == 2 && parts[0].Kind == value.Root && parts[1].Kind == value.Text && !strings.HasSuffix(parts[1].Text, "/") && !strings.HasPrefix(path.Clean("."+parts[1].Text), "..") {
			return value.InSnapshot(path.Clean("." + parts[1].Text))
		}
		if !one.Holds(value.Holes) || one.Holds(1<<value.Root) {
			return one.Bare()
		}
		var origins []value.Origin
		for _, o := range one.Origins() {
			if o.Kind != evidence.SecretFile {
				o = value.Origin{Kind: o.Kind}
			}
			origins = value.MergeOrigins(origins, []value.Origin{o})
		}
		slices.SortFunc(origins, func(a, b value.Origin) int { return strings.Compare(string(a.Kind), string(b.Kind)) })
		first := slices.IndexFunc(one[0].Parts, func(p value.Part) bool { return p.Kind == value.Unknown || p.Kind == value.Content })
		return value.OfParts(one[0].Parts[:first+1]).Bare().Carrying(origins)
	})
}

func generalEach(values []value.Value) []value.Value {
	out := make([]value.Value, len(values))
	for i, v := range values {
		out[i] = general(v)
	}
	return out
}

func hasOrigin(v value.Value) bool { return len(v.Origins()) > 0 }
