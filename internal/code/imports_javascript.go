package code

import (
	"path"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/document"
	"github.com/waybill-dev/waybill/internal/base/reason"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/code/solve"
	"github.com/waybill-dev/waybill/internal/code/value"
)

// importJavaScript records what an import or a require from a file leads to. from is "" for code that is given as text.
func (s *scene) importJavaScript(from string, name *value.Alt, isOptional bool) {
	text, isLiteral := name.Literal()
	prefix := name.Prefix()
	scheme, rest, _ := strings.Cut(prefix, ":")
	found := s.javaScriptModule(from, text)
	s.checkModuleSystem(from, text, found, isOptional)
	switch {
	case isLiteral && (text == "" || solve.IsBuiltin(text, false)):
	case scheme == "node" || scheme == "bun":
		s.gap(reason.CallNotModelled, scheme+":…")
	case scheme == "http" || scheme == "https":
		s.fetches(name.Value(), false)
		s.evaluates(fromNetwork.Carrying([]value.Origin{{Kind: evidence.Download, At: s.at}})[0], languageJavaScript)
	case scheme == "data":
		s.evaluates(value.Derived(name.Value())[0], languageJavaScript)
	case scheme == "npm" || scheme == "jsr":
		rest = strings.TrimPrefix(rest, "/")
		source := evidence.UnknownSource
		if own, _ := npmSpecifier(packageOf(rest)); isLiteral && isPackageName(own) {
			source = scheme + ":" + own
		}
		s.fetchesFrom(value.String(packageOf(rest)), npmSpecifier, source)
		s.leavesUnread(packageOf(rest), false)
	case found.Entry != nil:
		s.reaches(found)
		s.start(found.Entry, languageJavaScript, unknownArguments)
		if !snapshot.Within(found.Entry.Path, s.root) {
			s.missesModule(text, isOptional)
		}
	case isPackageName(packageOf(prefix)) && (isLiteral || len(packageOf(prefix)) < len(prefix)):
		s.can(Identity{Kind: evidence.Dependency, Target: packageOf(prefix)})
		s.leavesUnread(packageOf(prefix), false)
		s.importsMapped(from, prefix)
		// Bun and Deno fetch what is missing.
		if s.runtime == "node" && s.env.values["NODE_PATH"] == nil && !s.isDeclared(from, packageOf(prefix)) {
			s.missesModule(packageOf(prefix), isOptional)
		}
	case isLiteral && !strings.ContainsAny(text[:1], "./") && scheme != "file":
		s.gap(reason.ImportNotResolved, "")
	default:
		if isLiteral && text[0] == '.' && from != "" {
			s.missesModule(text, isOptional)
		}
		s.load(pathImported(from, name), languageJavaScript, unknownArguments)
	}
}

// leavesUnread records a package that the code loads and that is not shipped, unless it has a model.
func (s *scene) leavesUnread(name string, isPython bool) {
	if !solve.IsModelled(name, isPython) && s.bases == nil {
		s.gap(reason.DependencyNotRead, name)
	}
}

// isDeclared reports whether a package.json of the plugin, above a file, asks for a package.
func (s *scene) isDeclared(from, name string) bool {
	for folder := snapshot.Dir(from); from != ""; folder = snapshot.Dir(folder) {
		for _, list := range []string{"dependencies", "optionalDependencies", "peerDependencies", "devDependencies"} {
			if s.manifest(folder).Get(list, name) != nil {
				return true
			}
		}
		if folder == "." || folder == s.root {
			break
		}
	}
	return from == ""
}

func pathImported(from string, name *value.Alt) value.Value {
	if from != "" && strings.HasPrefix(name.Prefix(), ".") {
		return value.Concat(value.InSnapshot(snapshot.Dir(from)+"/"), name.Value())
	}
	return name.Value()
}

// javaScriptFiles returns the files of the snapshot that an import can name.
func (s *scene) javaScriptFiles(from string, name *value.Alt) []snapshot.Found {
	text, _ := name.Literal()
	if found := s.javaScriptModule(from, text); found.Entry != nil {
		return []snapshot.Found{found}
	} else if prefix := name.Prefix(); prefix != "" && !strings.ContainsAny(prefix[:1], "./") && !strings.HasPrefix(prefix, "file:") {
		return nil
	}
	return s.filesAt(pathImported(from, name), languageJavaScript)
}

// DependencyAt returns the name of the shipped dependency that holds a path, or "".
func DependencyAt(file string) string {
	for _, folder := range []string{"node_modules/", "site-packages/"} {
		if i := strings.LastIndex("/"+file, "/"+folder); i >= 0 {
			return strings.TrimSuffix(packageOf(file[i+len(folder):]), ".py")
		}
	}
	return ""
}

// packageOf returns the package that an import names a file of.
func packageOf(name string) string {
	segments := strings.SplitN(name, "/", 3)
	if strings.HasPrefix(name, "@") && len(segments) > 1 {
		return segments[0] + "/" + segments[1]
	}
	return segments[0]
}

func isPackageName(name string) bool {
	scope, rest, scoped := strings.Cut(name, "/")
	if scoped {
		return strings.HasPrefix(scope, "@") && isProgramName(scope[1:]) && isProgramName(rest)
	}
	return isProgramName(name)
}

// javaScriptModule finds the file of the snapshot that an import names.
func (s *scene) javaScriptModule(from, name string) snapshot.Found {
	if name == "" || name[0] == '/' || solve.IsBuiltin(name, false) {
		return snapshot.Found{}
	}
	folder := snapshot.Dir(from)
	if from == "" {
		places := s.places(s.dir)
		if len(places) != 1 || places[0].anchor != atSnapshot || places[0].hasHole() {
			return snapshot.Found{}
		}
		folder = places[0].path()
	}
	return s.imports.Get([2]string{folder, name}, func() snapshot.Found { return s.resolveFrom(folder, name) })
}

func (s *scene) resolveFrom(folder, name string) snapshot.Found {
	if name == "." || name == ".." || strings.HasPrefix(name, "./") || strings.HasPrefix(name, "../") {
		name, _, _ = strings.Cut(name, "?")
		return s.javaScriptFile(folder + "/" + name)
	}
	for ; ; folder = snapshot.Dir(folder) {
		if home := folder + "/node_modules/" + packageOf(name); s.snap.IsFolder(home) {
			return s.packageFile(home, "."+name[len(packageOf(name)):])
		}
		if own := s.manifest(folder); name[0] == '#' && own != nil {
			return s.javaScriptFile(folder + "/" + exportedFile(own.Get("imports"), name))
		} else if own.Get("name").Str() == packageOf(name) && own.Get("exports") != nil {
			return s.packageFile(folder, "."+name[len(packageOf(name)):])
		}
		// The usual alias for a project's own sources, which its bundler or tsconfig.json resolves.
		if (strings.HasPrefix(name, "@/") || strings.HasPrefix(name, "~/")) && s.snap.File(folder+"/tsconfig.json") != nil {
			if found := s.javaScriptFile(folder + "/src" + name[1:]); found.Entry != nil {
				return found
			}
			return s.javaScriptFile(folder + name[1:])
		}
		if folder == "." {
			return snapshot.Found{}
		}
	}
}

// packageFile finds the file that a package offers under a name such as "." or "./extra".
func (s *scene) packageFile(home, name string) snapshot.Found {
	if file := exportedFile(s.manifest(home).Get("exports"), name); file != "" {
		name = file
	}
	return s.javaScriptFile(home + "/" + name)
}

// exportedFile reads the exports or imports of a package.json.
func exportedFile(node *document.Node, name string) string {
	for _, choice := range node.Items() {
		if file := exportedFile(choice, name); file != "" {
			return file
		}
	}
	for _, member := range node.Members() {
		before, suffix, isPattern := strings.Cut(member.Key, "*")
		file := ""
		switch {
		case member.Key == name:
			file = exportedFile(member, ".")
		case oneOf(member.Key, "node import require default"):
			file = exportedFile(member, name)
		case isPattern && strings.HasPrefix(name, before) && strings.HasSuffix(name[len(before):], suffix):
			file = strings.ReplaceAll(exportedFile(member, "."), "*", name[len(before):len(name)-len(suffix)])
		}
		if file != "" {
			return file
		}
	}
	if name == "." {
		return node.Str()
	}
	return ""
}

// javaScriptFile finds a file as Node, Bun and TypeScript do between them.
func (f *Follower) javaScriptFile(p string) snapshot.Found {
	p = path.Clean(p)
	extensions := []string{"", ".js", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".jsx", ".json", ".node"}
	stems := []string{p}
	if extension := path.Ext(p); slices.Contains(extensions[1:4], extension) || extension == ".jsx" {
		stems = append(stems, strings.TrimSuffix(p, extension))
	}
	if main := f.manifest(p).Get("main").Str(); main != "" {
		stems = append(stems, p+"/"+main, p+"/"+main+"/index")
	}
	for _, stem := range append(stems, p+"/index") {
		for _, extension := range extensions {
			if found := f.snap.Resolve(stem + extension); found.Entry != nil && found.Outcome == snapshot.IsEntry {
				return found
			}
		}
	}
	return snapshot.Found{}
}

// manifest returns a folder's package.json, or nil.
func (f *Follower) manifest(folder string) *document.Node {
	return f.settings(folder + "/package.json")
}

// settings returns a file of JSON that may have comments, or nil.
func (f *Follower) settings(file string) *document.Node {
	e := f.snap.File(file)
	if !e.Readable() {
		return nil
	}
	return f.manifests.Get(e.Path, func() *document.Node {
		if parsed, err := document.ParseJSON(e.Path, textOf(e)); err == nil {
			return parsed.Root
		}
		return nil
	})
}
