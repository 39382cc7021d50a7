package hold

import (
	"cmp"
	"context"
	"crypto/sha512"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/document"
	"github.com/waybill-dev/waybill/internal/base/ondisk"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/host"
	"github.com/waybill-dev/waybill/internal/inspect"
	"github.com/waybill-dev/waybill/internal/install/installed"
	"github.com/waybill-dev/waybill/internal/source"
)

// declared is a server whose command is a launch that can be rewritten.
type declared struct {
	launch
	node *document.Node
}

// starts is what a version's declarations start.
type starts struct {
	// subject is what was read, and root the version's folder in that.
	subject *snapshot.Snapshot
	root    string
	// trees holds an empty one for each package that they launch, and servers those that can be pointed at a copy.
	trees   []*snapshot.Tree
	servers []declared
	// others says of each further server that can change by itself why it cannot be held.
	others map[string]string
}

var (
	errRemote    = errors.New("it runs on someone else's machine")
	errElsewhere = errors.New("it is not a package that your own registry gives")
)

func startsOf(ctx context.Context, h *hold, v *version) starts {
	subject, root := v.subject(h, v.needsEntry())
	packages, _ := host.Discover(ctx, subject, h.readers())
	packages = slices.DeleteFunc(packages, func(p *host.Package) bool { return p.Root != root })
	var servers []*host.Component
	for _, pkg := range packages {
		pkg.Components = slices.DeleteFunc(pkg.Components, func(c *host.Component) bool { return c.InClone || c.Loads == evidence.LoadsNo })
		servers = append(servers, slices.DeleteFunc(slices.Clone(pkg.Components), func(c *host.Component) bool { return !strings.HasSuffix(c.Kind, "-server") })...)
	}
	s := starts{subject: subject, root: root, trees: inspect.LaunchesOf(ctx, subject, packages), others: map[string]string{}}
	for _, c := range servers {
		l, err := parseLaunch(argvOf(c.Declaration))
		file, name := subject.Get(c.At.Path), "its server "+c.Name
		switch {
		case c.Declaration.Get("url") != nil:
			s.others[name] = errRemote.Error()
		case err != nil && installed.Launches(c.Declaration):
			s.others[name] = err.Error()
		case err != nil:
		case !slices.ContainsFunc(s.trees, func(tree *snapshot.Tree) bool { return tree.Launch == l.spec }):
			s.others[name] = errElsewhere.Error()
		case file != nil && file.Type == snapshot.File && snapshot.Within(c.At.Path, root) && !slices.Contains(keyOf(c.Declaration), ""):
			s.servers = append(s.servers, declared{l, c.Declaration})
		}
	}
	return s
}

// resolve gives a version the packages that it would launch now, and its digest. One that was found gets those that last ran.
func (hs *Holds) resolve(ctx context.Context, h *hold, v *version) error {
	starts := startsOf(ctx, h, v)
	v.Trees, v.Loose, v.Floats = nil, nil, starts.others
	parts := []string{v.Content}
	for _, tree := range starts.trees {
		kept, name := h.Current.tree(tree.Launch), launchName(tree)
		if v.Found && kept != nil {
			tree = kept.Listed()
		} else if !v.Found || !hs.lastRun(ctx, tree) {
			hs.fetcher.List(ctx, starts.subject, []*snapshot.Tree{tree})
		}
		script := slices.IndexFunc(tree.Packages, func(p *snapshot.Fetched) bool { return p.HasScript && !p.Optional })
		switch {
		case !v.Found && tree.Unread != "" && (kept != nil || tree.RegistryFailed):
			return fmt.Errorf("what it launches cannot be resolved: %s", tree.Why())
		case !slices.ContainsFunc(starts.servers, func(s declared) bool { return s.spec == tree.Launch }):
			v.Floats[name] = "it is not the plain command of a server"
		case tree.Unread != "":
			v.Floats[name] = "it cannot be resolved: " + tree.Why()
		case script >= 0:
			v.Floats[name] = "the package " + tree.Packages[script].Name + " has an install script, which waybill does not run"
		}
		if v.Floats[name] == "" {
			v.Trees, parts = append(v.Trees, tree.Listed()), append(parts, tree.Pins())
		} else if kept != nil {
			v.Loose, parts = append(v.Loose, tree.Listed()), append(parts, tree.Pins())
		}
	}
	v.Digest = digestOf(parts...)
	if !h.isPlugin() && len(v.Trees)+len(v.Loose) > 0 {
		v.Version = slices.Concat(v.Trees, v.Loose)[0].Packages[0].Version
	}
	return ctx.Err()
}

func launchName(tree *snapshot.Tree) string { return "its launch of " + tree.Launch }

// tree returns a launch that the release holds, or nil.
func (r *release) tree(launch string) *snapshot.Tree {
	for i := 0; r != nil && i < len(r.Trees); i++ {
		if r.Trees[i].Launch == launch {
			return r.Trees[i]
		}
	}
	return nil
}

// lastRun gives a tree the packages that npx has in its cache for it, if it has any.
func (hs *Holds) lastRun(ctx context.Context, tree *snapshot.Tree) bool {
	cache := cmp.Or(os.Getenv("npm_config_cache"), os.Getenv("NPM_CONFIG_CACHE"), place("~/.npm").abs())
	placed := map[string]*snapshot.Entry{}
	for _, name := range []string{"package.json", "package-lock.json"} {
		data, err := ondisk.ReadFile(filepath.Join(cache, "_npx", fmt.Sprintf("%.8x", sha512.Sum512([]byte(tree.Launch))), name))
		if err != nil {
			return false
		}
		placed[path.Join(tree.Folder, name)] = snapshot.NewFile(name, data)
	}
	locked := &snapshot.Tree{Folder: tree.Folder}
	if hs.fetcher.List(ctx, snapshot.Compose(placed, nil, snapshot.Limits{}), []*snapshot.Tree{locked}); locked.Unread == "" {
		tree.Packages = locked.Packages
	}
	return len(tree.Packages) > 0
}

// filled returns trees with their files, each package by its hash.
func (hs *Holds) filled(ctx context.Context, listed []*snapshot.Tree) (trees []*snapshot.Tree) {
	for _, tree := range listed {
		trees = append(trees, tree.Listed())
	}
	hs.fetcher.Fill(ctx, nil, trees)
	return trees
}

// layOut places a tree's files as a held launch needs them, and returns the head of each server that starts it.
func (hs *Holds) layOut(ctx context.Context, tree *snapshot.Tree, dir string, placed map[string]*snapshot.Entry) (head func(launch) ([]string, error), _ error) {
	tool, isPython := snapshot.ToolOf(tree.Launch)
	if tree.Unread != "" {
		return nil, errors.New(tree.Why())
	} else if !isPython {
		laid := layModules(tree, placed)
		return func(l launch) ([]string, error) { return l.fromModules(tree, laid, dir) }, nil
	}
	for _, pkg := range tree.Packages {
		wheel, err := hs.fetcher.Wheel(ctx, tool, pkg)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", pkg.Name, err)
		}
		placed[path.Join(tree.Folder, wheel.Path)] = wheel
	}
	python, err := source.PythonVersion(ctx, tool.Python)
	return func(l launch) ([]string, error) {
		return l.fromWheels(filepath.Join(dir, tree.Folder), minorVersion.FindString(python)), nil
	}, err
}

var minorVersion = regexp.MustCompile(`^\d+\.\d+`)

// layModules places the packages of an npm tree as npm does with scripts off, and returns all that is placed.
func layModules(tree *snapshot.Tree, placed map[string]*snapshot.Entry) *snapshot.Snapshot {
	present := slices.DeleteFunc(slices.Clone(tree.Packages), func(pkg *snapshot.Fetched) bool { return pkg.Files == nil })
	for _, pkg := range present {
		for _, e := range pkg.Files.Entries() {
			if p := path.Join(pkg.Dir, e.Path); e.Type == snapshot.File && placed[p] == nil {
				placed[p] = e
			}
		}
	}
	laid := snapshot.Compose(placed, nil, snapshot.Limits{})
	for _, pkg := range present {
		modules := pkg.Dir[:strings.LastIndex(pkg.Dir, "node_modules/")] + "node_modules"
		for _, command := range host.Commands(laid, pkg.Dir, pkg.Files.Published) {
			if link := path.Join(modules, ".bin", command.Name); placed[command.File] != nil && snapshot.Dir(link) == modules+"/.bin" {
				runnable := *placed[command.File]
				runnable.Perm |= 0o111
				if placed[command.File] = &runnable; placed[link] == nil && runtime.GOOS != "windows" {
					placed[link] = snapshot.NewSymlink(link, "../"+snapshot.Rel(modules, command.File))
				}
			}
		}
	}
	return laid
}
