package hold

import (
	"context"
	"encoding/json"
	"maps"
	"path"
	"slices"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/formats/compare"
	"github.com/waybill-dev/waybill/internal/inspect"
	"github.com/waybill-dev/waybill/internal/install/installed"
	"github.com/waybill-dev/waybill/internal/review"
)

// needsEntry reports whether a plugin can be read rightly only as its marketplace lists it.
func (v *version) needsEntry() bool {
	return v.Entry != nil && (v.additions() != "" || v.files.File(".claude-plugin/plugin.json") == nil)
}

// subject returns what is read of a version, and the plugin's folder in that.
func (v *version) subject(h *hold, withEntry bool) (subject *snapshot.Snapshot, root string) {
	placed, entry := map[string]*snapshot.Entry{}, parse(v.Entry)
	if root = "."; withEntry {
		root = h.Name
		listed := fields(entry)
		listed["source"] = "./" + root
		data, _ := json.MarshalIndent(map[string]any{"name": h.Market, "owner": map[string]string{"name": h.Market}, "plugins": []any{listed}}, "", "  ")
		placed[listFiles[h.Host][0]] = snapshot.NewFile(listFiles[h.Host][0], data)
	}
	for _, e := range v.files.Entries() {
		if !v.isUnlisted(h, entry, e.Path) {
			placed[path.Join(root, e.Path)] = e
		}
	}
	subject = snapshot.Compose(placed, nil, snapshot.Limits{})
	subject.Name = h.Name
	return subject, root
}

func (h *hold) readers() []string {
	if h.isPlugin() {
		return []string{h.Host, "npm"}
	}
	return []string{claude, "npm"}
}

// beside returns a stored version without what the host or a package manager added to it, unless the other ships that itself.
func (v *version) beside(other *version) *version {
	made, placed := installed.HostMade(), v.files.Placed()
	rootOf := compare.DependencyRoots(func(p string) []byte {
		data, _ := v.files.File(p).Bytes()
		return data
	}, v.files.IsFolder)
	maps.DeleteFunc(placed, func(p string, _ *snapshot.Entry) bool {
		root := rootOf(p)
		if root == p && len(other.files.Entries()) == 0 {
			return false // a lockfile, and no sign that it was not shipped
		}
		return made.MayAdd(p) && other.files.Get(p) == nil || root != "" && !other.files.Resolve(root).Exists()
	})
	return &version{release: v.release, files: snapshot.Compose(placed, nil, snapshot.Limits{})}
}

// compareVersions reviews the step from one version to another, each with the packages that it is held at.
func (hs *Holds) compareVersions(ctx context.Context, h *hold, before, after *version, options review.Options) (_ *evidence.Review, old, current *inspect.Inventory, err error) {
	withEntry := after.needsEntry() || before.needsEntry()
	read := func(v *version) *snapshot.Snapshot {
		subject, _ := v.subject(h, withEntry && v.Entry != nil)
		if subject.Origin = v.origin(h); len(v.Trees)+len(v.Loose) == 0 {
			return subject
		}
		return subject.WithTrees(hs.filled(ctx, slices.Concat(v.Trees, v.Loose)))
	}
	options.Hosts, options.Fetcher = h.readers(), hs.fetcher
	old, current, err = inspect.TakePair(ctx, read(before.beside(after)), read(after), options.Options)
	if err != nil {
		return nil, nil, nil, err
	}
	report, err := review.Inventories(ctx, old, current, options.Patch)
	if err == nil && !h.isPlugin() {
		installed.Relocate(report, h.Host, hs.Shown(h.File.abs()))
	}
	return report, old, current, err
}
