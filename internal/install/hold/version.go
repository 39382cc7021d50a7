package hold

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/document"
	"github.com/waybill-dev/waybill/internal/base/ondisk"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/formats/compare"
	"github.com/waybill-dev/waybill/internal/formats/lockfile"
	"github.com/waybill-dev/waybill/internal/host"
	"github.com/waybill-dev/waybill/internal/host/places"
	"github.com/waybill-dev/waybill/internal/install"
	"github.com/waybill-dev/waybill/internal/install/installed"
	"github.com/waybill-dev/waybill/internal/source"
)

// version is a release with its files as they were published. Those of a server are its declaration.
type version struct {
	release
	files *snapshot.Snapshot
	// listing is that of the marketplace in which it was found.
	listing json.RawMessage
}

// latest returns what the host would have next, if nothing were held.
func (hs *Holds) latest(ctx context.Context, h *hold) (v *version, err error) {
	if v = (&version{}); !h.isPlugin() {
		v.Content, v.files = digestOf(h.Launcher...), hs.standingOf(h).declaration
		return v, hs.resolve(ctx, h, v)
	}
	m := hs.market(h.site, h.Market)
	if v.listing, err = hs.listingOf(ctx, m); err != nil {
		return nil, err
	}
	entry, root := lookUp(v.listing, h.Name)
	if entry == nil {
		return nil, h.unlisted(v.listing)
	}
	if err := v.listAs(m, entry, root); err != nil {
		return nil, err
	}
	if err := hs.fetch(ctx, h, v); err != nil {
		return nil, err
	}
	v.Version = cmp.Or(folderName(host.ReadRoot(v.files, h.Host).Version), map[string]string{codex: "local"}[h.Host], folderName(entry.Get("version").Str()), v.Source.Ref[:min(12, len(v.Source.Ref))])
	return v, hs.resolve(ctx, h, v)
}

// listAs gives a release its entry in a marketplace, and the source that this leads to.
func (r *release) listAs(m *market, entry *document.Node, root string) (err error) {
	r.Entry, r.Source, r.Root, r.AtRoot = json.RawMessage(entry.Canonical()), m.Source, cmp.Or(root, "."), root == "."
	if root == "" {
		if r.Source, err = lockfile.ListedAddress(entry); err != nil {
			return errors.New("its marketplace gives it a source of a kind that waybill does not fetch")
		}
	}
	return nil
}

// unlisted says what has become of a plugin that its marketplace lacks.
func (h *hold) unlisted(listing json.RawMessage) error {
	if h.Current == nil {
		return errUnlisted
	} else if name := parse(listing).Get("renames", h.Name).Str(); places.CheckName(name) == nil {
		return fmt.Errorf("its marketplace has renamed it, and it stays as it is; waybill install %s shows and holds the new one", installed.Command(name+"@"+h.Market))
	}
	return fmt.Errorf("its marketplace no longer lists it; it stays as it is until you uninstall it in %s", host.Title(h.Host))
}

// folderName returns a version if a folder can be named after it.
func folderName(version string) string {
	if places.CheckName(version) != nil {
		return ""
	}
	return version
}

func (hs *Holds) listingOf(ctx context.Context, m *market) (json.RawMessage, error) {
	snap, _, err := hs.Fetch(ctx, m.Source, ".")
	if err != nil {
		return nil, err
	}
	return readListing(m.Host, func(p string) ([]byte, error) { return snap.File(p).Bytes() })
}

// fetch gives a plugin its files, and pins its source.
func (hs *Holds) fetch(ctx context.Context, h *hold, v *version) error {
	snap, root, err := hs.Fetch(ctx, v.Source, v.Root)
	if err == nil {
		// Codex copies no links.
		v.files, err = install.Alone(snap, root, h.Host != codex)
	}
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(snap.Under(root), func(e *snapshot.Entry) bool { return e.Type == snapshot.Submodule }); i >= 0 {
		return fmt.Errorf("its %s is a git submodule, which waybill does not fetch", snapshot.Rel(root, snap.Under(root)[i].Path))
	}
	v.Source = lockfile.PinnedTo(v.Source, lockfile.Entry{Commit: snap.Origin.Commit, Release: snap.Origin.PackageVersion})
	v.Content = digestOf(v.files.Digest("."), v.additions())
	return nil
}

// again returns a release that was found earlier, with exactly the files that it had then.
func (hs *Holds) again(ctx context.Context, h *hold, r *release) (*version, error) {
	v := &version{release: *r, files: hs.standingOf(h).declaration}
	if !h.isPlugin() {
		return v, nil
	} else if r.Source.Ref == "" {
		return nil, errors.New("the host kept no record of where it came from")
	} else if err := hs.fetch(ctx, h, v); err != nil {
		return nil, err
	} else if v.Content != r.Content && !r.Found {
		return nil, errors.New("its source now gives other bytes for the same release")
	}
	return v, nil
}

// stored returns a release with the files that its copy has now.
func (hs *Holds) stored(ctx context.Context, h *hold, r *release) (*version, error) {
	v := &version{release: *r, files: hs.standingOf(h).declaration}
	if !h.isPlugin() {
		return v, nil
	}
	snap, err := installed.Read(ctx, h.copyOf(r), nil)
	if err != nil {
		return nil, err
	}
	v.files = r.asPublished(snap)
	return v, nil
}

// asPublished returns a release's copy without the hold's own edits.
func (r *release) asPublished(copied *snapshot.Snapshot) *snapshot.Snapshot {
	placed := copied.Placed()
	for p, data := range r.Originals {
		placed[p] = withBytes(placed[p], p, data)
	}
	return snapshot.Compose(placed, copied.Folders(), snapshot.Limits{})
}

// withBytes returns a file with other content and the same mode.
func withBytes(old *snapshot.Entry, p string, data []byte) *snapshot.Entry {
	e := snapshot.NewFile(p, data)
	if old != nil && old.Type == snapshot.File {
		e.Perm = old.Perm
	}
	return e
}

// additions returns what a plugin's entry declares, beyond describing it and saying where it is.
func (r *release) additions() string {
	entry := fields(parse(r.Entry))
	maps.DeleteFunc(entry, func(key string, _ any) bool { return host.OnlyDescribes(key) || key == "source" || key == "policy" })
	if len(entry) == 0 {
		return ""
	}
	data, _ := json.Marshal(entry)
	return string(data)
}

// isUnlisted reports whether a file is a skill that the host passes over in the real marketplace, and would load from a copy.
func (r *release) isUnlisted(h *hold, entry *document.Node, p string) bool {
	return picksSkills(h.Host, entry, r.AtRoot) && host.IsSkillFile(p) && snapshot.Within(p, "skills") &&
		!slices.ContainsFunc(entry.Get("skills").Strings(), func(listed string) bool { return snapshot.Within(p, path.Clean(listed)) })
}

// hasSameFiles reports whether a later version is this one, what they launch aside.
func (v *version) hasSameFiles(next *version) bool {
	if v.Content == next.Content || !v.Found || v.additions() != next.additions() {
		return v.Content == next.Content
	} else if v.Source.Ref != "" && v.Source == next.Source && v.Root == next.Root {
		return true
	}
	published := slices.DeleteFunc(compare.Of(next.files), func(f compare.Expected) bool { return ondisk.Litter(f.Path) })
	verdict := compare.Verdict(compare.Files(published, v.files, installed.HostMade()))
	return verdict == compare.Match || verdict == compare.LineEndings
}

// hasSameLaunches reports whether what this version holds of its launches is what a later one resolves them to.
func (v *version) hasSameLaunches(next *version) bool {
	return !slices.ContainsFunc(v.Trees, func(tree *snapshot.Tree) bool {
		return next.tree(tree.Launch) == nil || next.tree(tree.Launch).Pins() != tree.Pins()
	})
}

// origin says where a release came from, as a report can hold it.
func (r *release) origin(h *hold) (origin evidence.Subject) {
	switch from := (source.Address{Kind: r.Source.Kind, Location: r.Source.Location}); {
	case from.Kind == source.Git && from.IsRemote():
		origin = evidence.Subject{SourceKind: "git", Source: from.String(), Commit: r.Source.Ref}
	case from.Kind == source.NPM:
		origin = evidence.Subject{SourceKind: "npm", Source: from.String(), PackageName: from.Location, PackageVersion: r.Source.Ref}
	case !h.isPlugin():
		origin.PackageVersion = r.Version
	}
	return origin
}
