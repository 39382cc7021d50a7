package hold

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/waybill-dev/waybill/internal/base/ondisk"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/formats/compare"
	"github.com/waybill-dev/waybill/internal/host"
	"github.com/waybill-dev/waybill/internal/host/settings"
	"github.com/waybill-dev/waybill/internal/install"
	"github.com/waybill-dev/waybill/internal/install/installed"
)

// copies is a release as it is written: a plugin's own folder, and that of the packages that it or a server launches.
type copies struct {
	release
	plugin, launched *snapshot.Snapshot
}

// copy lays a version out. replaced is the one that runs now, if that can be read.
func (hs *Holds) copy(ctx context.Context, h *hold, v, replaced *version) (*copies, error) {
	c := &copies{release: v.release}
	c.Trees, c.Originals, c.Floats, c.Left = nil, map[string][]byte{}, map[string]string{}, time.Time{}
	maps.Copy(c.Floats, v.Floats)
	own, launched, entry := v.files.Placed(), map[string]*snapshot.Entry{}, parse(v.Entry)
	started := sync.OnceValue(func() starts { return startsOf(ctx, h, v) })
	for _, tree := range hs.filled(ctx, v.Trees) {
		if err := hs.redirect(ctx, h, v, started(), c, tree, own, launched); err == nil {
			c.Trees = append(c.Trees, tree.Listed())
		} else if c.Floats[launchName(tree)] = hs.Explain(err); !v.Found {
			return nil, fmt.Errorf("%s cannot be held: %w", tree.Launch, err)
		}
	}
	c.launched = snapshot.Compose(launched, nil, snapshot.Limits{})
	if c.Launched = ondisk.Describe(c.launched.Entries()); !h.isPlugin() {
		return c, c.whyNotHeld()
	}
	for p, e := range own {
		if !v.isUnlisted(h, entry, p) {
			continue
		}
		if data, err := e.Bytes(); err == nil {
			c.Originals[p] = data
			delete(own, p)
		}
	}
	if err := hs.addDependencies(ctx, h, v, replaced, own); err != nil {
		return nil, err
	}
	maps.DeleteFunc(own, func(p string, _ *snapshot.Entry) bool { return ondisk.Litter(p) })
	c.plugin = snapshot.Compose(own, v.files.Folders(), snapshot.Limits{})
	c.Files = ondisk.Describe(c.plugin.Entries())
	return c, nil
}

// whyNotHeld says why a release of a server has no command of its own, or is nil.
func (r *release) whyNotHeld() error {
	for _, why := range r.Floats {
		return errors.New(why)
	}
	if len(r.Trees) == 0 {
		return errElsewhere
	}
	return nil
}

// redirect places the files of a launch, and points the servers that start it at them. If it fails, it changes nothing.
func (hs *Holds) redirect(ctx context.Context, h *hold, v *version, started starts, c *copies, tree *snapshot.Tree, own, launched map[string]*snapshot.Entry) error {
	placed, edited := map[string]*snapshot.Entry{}, maps.Clone(own)
	headOf, err := hs.layOut(ctx, tree, h.launchesOf(&v.release), placed)
	if err != nil {
		return err
	}
	for _, server := range started.servers {
		if server.spec != tree.Launch {
			continue
		}
		head, err := headOf(server.launch)
		if err != nil {
			return err
		} else if !h.isPlugin() {
			c.Head = head
			continue
		}
		p := snapshot.Rel(started.root, server.node.At().Path)
		data, _ := edited[p].Bytes()
		file, err := settings.Open(p, data)
		for name, value := range argvFields(server.node, slices.Concat(head, argvOf(server.node)[len(server.head):])) {
			if err == nil {
				err = file.Replace(append(keyOf(server.node), name), value, "")
			}
		}
		if err != nil {
			return fmt.Errorf("%s: %w", p, err)
		}
		edited[p] = withBytes(edited[p], p, file.Bytes())
	}
	for p, e := range edited {
		if e != own[p] {
			c.Originals[p], _ = v.files.Get(p).Bytes()
		}
	}
	maps.Copy(own, edited)
	maps.Copy(launched, placed)
	return nil
}

// addDependencies supplies what Claude Code installs for a plugin that has a lockfile.
func (hs *Holds) addDependencies(ctx context.Context, h *hold, v, replaced *version, own map[string]*snapshot.Entry) error {
	locks := []string{"package-lock.json", "npm-shrinkwrap.json", "bun.lock", "bun.lockb"}
	pinned := func(files *snapshot.Snapshot) (sums string) {
		for _, name := range locks {
			if e := files.File(name); e != nil {
				sums += name + e.Sum.String()
			}
		}
		return sums
	}
	manifest, _ := v.files.File("package.json").Bytes()
	asks := slices.ContainsFunc([]string{"dependencies", "optionalDependencies", "peerDependencies"}, func(key string) bool { return len(parse(manifest).Get(key).Members()) > 0 })
	if h.Host != claude || !asks || pinned(v.files) == "" || v.files.IsFolder("node_modules") || v.Found && replaced == v {
		return nil
	}
	tree := &snapshot.Tree{Folder: "."}
	if hs.fetcher.Fill(ctx, v.files, []*snapshot.Tree{tree}); tree.Unread == "" {
		layModules(tree, own)
		return nil
	}
	if replaced == nil || pinned(replaced.files) != pinned(v.files) || host.Requirements(replaced.files, ".") != host.Requirements(v.files, ".") {
		return fmt.Errorf("its dependencies cannot be supplied, as %s; to let the host install this release, run waybill unhold %s", tree.Why(), h.Name)
	}
	for _, e := range replaced.files.Under("node_modules") {
		own[e.Path] = e
	}
	return nil
}

// activate writes a release, and makes it what the host starts next.
func (c *change) activate(h *hold, next *copies) {
	r := next.release
	if h.Current != nil && h.Current.Digest != r.Digest {
		h.Current.Left, h.Previous = time.Now().UTC(), h.Current
	}
	was := h.Current
	if h.Current = &r; len(r.Launched) > 0 {
		c.put(h.launchesOf(&r), next.launched)
	}
	if h.isPlugin() {
		c.put(h.copyOf(&r), next.plugin)
	}
	switch {
	case !h.isPlugin():
		c.pointServer(h, was, r.Head)
	case h.Host == codex:
		c.pointCodex(h, next.plugin)
	default:
		c.pointClaude(h, next.plugin)
	}
	c.record(h, install.Replaced)
}

// record notes for the ledger that a release was approved, or that its hold has ended.
func (c *change) record(h *hold, action string) {
	subject := h.Current.origin(h)
	subject.PluginID, subject.Version, subject.Digest = h.Name, h.Current.Version, h.Current.Digest
	folder := map[bool]string{true: h.copies(), false: h.launches()}[h.isPlugin()]
	c.events = append(c.events, install.Event{Subject: subject, Held: true, Effects: []install.Effect{{Action: action, Path: folder}}})
}

// readCopies returns a release that is stored, if it is as it was approved.
func (hs *Holds) readCopies(ctx context.Context, h *hold, r *release) (c *copies, err error) {
	c = &copies{release: *r}
	if differences, _ := h.differences(ctx, r, false); compare.Verdict(differences) != compare.Match {
		return nil, fmt.Errorf("its copy has changed or gone (%s is %s)", differences[0].Path, differences[0].State)
	}
	if c.Left = (time.Time{}); h.isPlugin() {
		c.plugin, err = installed.Read(ctx, h.copyOf(r), nil)
	}
	if err == nil && len(r.Launched) > 0 {
		c.launched, err = installed.Read(ctx, h.launchesOf(r), nil)
	}
	return c, err
}
