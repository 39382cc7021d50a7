package code

import (
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/internal/base/reason"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/host"
)

// importsMapped records the package's own files that settings above a file put behind a bare name. Which settings apply depends on the runtime and on an install.
func (s *scene) importsMapped(from, name string) {
	if !s.isStarted() || host.InDependencies(from) {
		return
	}
	starts := []string{snapshot.Dir(from)}
	if from == "" {
		starts = s.ownFolders()
	}
	for _, folder := range starts {
		for ; ; folder = snapshot.Dir(folder) {
			s.importsLocalPackage(folder, packageOf(name))
			for _, file := range []string{"deno.json", "deno.jsonc", "tsconfig.json", "jsconfig.json"} {
				s.importsByMap(folder+"/"+file, name, 0)
			}
			if folder == s.root || folder == "." {
				break
			}
		}
	}
}

// importsLocalPackage records a dependency on a path, and a member of a workspace.
func (s *scene) importsLocalPackage(folder, name string) {
	manifest := s.manifest(folder)
	for list := range strings.FieldsSeq("dependencies devDependencies optionalDependencies overrides resolutions") {
		target := manifest.Get(list, name).Str()
		if protocol, rest, _ := strings.Cut(target, ":"); oneOf(protocol, "file link portal") {
			s.mapsTo(name, folder+"/package.json", folder+"/"+rest)
		} else if strings.HasPrefix(target, ".") {
			s.mapsTo(name, folder+"/package.json", folder+"/"+target)
		}
	}
	if manifest.Get("workspaces") == nil && s.snap.File(folder+"/pnpm-workspace.yaml") == nil && s.settings(folder+"/deno.json").Get("workspace") == nil {
		return
	}
	for _, e := range slices.Concat(s.named(s.root, "package.json"), s.named(s.root, "deno.json")) {
		if s.settings(e.Path).Get("name").Str() == name {
			s.mapsTo(name, e.Path, snapshot.Dir(e.Path))
		}
	}
}

// importsByMap records what an import map or TypeScript's paths make of a name.
func (s *scene) importsByMap(file, name string, depth int) {
	const mostExtended = 4
	settings, folder := s.settings(file), snapshot.Dir(file)
	if settings == nil || depth > mostExtended {
		return
	}
	for _, key := range []string{"importMap", "extends"} {
		if other := settings.Get(key).Str(); other != "" {
			s.importsByMap(folder+"/"+strings.TrimSuffix(other, ".json")+".json", name, depth+1)
		}
	}
	if base := settings.Get("compilerOptions", "baseUrl").Str(); base != "" {
		folder += "/" + base
		s.mapsTo(name, file, s.javaScriptFile(folder+"/"+name).Path)
	}
	entries := slices.Concat(settings.Get("imports").Members(), settings.Get("compilerOptions", "paths").Members())
	for _, scope := range settings.Get("scopes").Members() {
		entries = append(entries, scope.Members()...)
	}
	for _, entry := range entries {
		start, _, isPattern := strings.Cut(entry.Key, "*")
		rest, fits := strings.CutPrefix(name, start)
		if !fits || rest != "" && !isPattern && !strings.HasSuffix(start, "/") {
			continue
		}
		for _, target := range append(slices.Clip(entry.Items()), entry) {
			if text := target.Str(); strings.Contains(text, "*") {
				s.mapsTo(name, file, folder+"/"+strings.Replace(text, "*", rest, 1))
			} else if text != "" {
				s.mapsTo(name, file, folder+"/"+text+rest)
			}
		}
	}
}

func (s *scene) mapsTo(name, settings, target string) {
	if target == "" {
		return
	}
	found := s.snap.Resolve(target)
	if !found.Exists() {
		found = s.javaScriptFile(target)
	}
	if found.Entry != nil || found.Outcome == snapshot.IsFolder {
		s.mayRun(reason.ImportNotResolved, name, s.only(found), s.only(s.snap.Resolve(settings)))
	}
}
