package snapshot

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/internal/base/redact"
)

// Tree is the packages that a launcher or an installer would fetch for a subject.
type Tree struct {
	// Launch is the package as npx is given it, or that of a PythonTool. It is empty for the dependencies of the package in Folder.
	Launch string `json:"launch"`
	// Folder holds the tree's node_modules.
	Folder string `json:"folder"`
	// Packages starts with the one that is launched, if one is.
	Packages []*Fetched `json:"packages"`
	// Unread says why the tree is not whole, if it is not.
	Unread string `json:"-"`
	// RegistryFailed is set if that is because a registry gave no answer, or other bytes than it promised.
	RegistryFailed bool `json:"-"`
}

// Fetched is one package of a tree.
type Fetched struct {
	// Dir is where it is installed, and Needs where its dependencies are. For a wheel these are only names below its tree's Site.
	Dir       string   `json:"dir"`
	Needs     []string `json:"needs,omitempty"`
	Name      string   `json:"name"`
	Version   string   `json:"version"`
	Integrity string   `json:"integrity"`
	// Direct is set if the subject asks for it itself.
	Direct bool `json:"direct,omitempty"`
	// Optional, HasScript and IsForProcessor are what npm's registry says of it.
	Optional       bool `json:"optional,omitempty"`
	HasScript      bool `json:"hasScript,omitempty"`
	IsForProcessor bool `json:"isForProcessor,omitempty"`
	// Files is nil if it was not read, or is for another platform.
	Files *Snapshot `json:"-"`
}

// Listed returns the tree without its files, to be filled again.
func (t *Tree) Listed() *Tree {
	listed := &Tree{Launch: t.Launch, Folder: t.Folder}
	for _, pkg := range t.Packages {
		bare := *pkg
		bare.Files = nil
		listed.Packages = append(listed.Packages, &bare)
	}
	return listed
}

// Pins is equal for two trees that have the same releases in the same places.
func (t *Tree) Pins() string {
	var pins []string
	for _, pkg := range t.Packages {
		pins = append(pins, strings.Join([]string{Rel(t.Folder, pkg.Dir), pkg.Name, pkg.Version, pkg.Integrity}, " "))
	}
	slices.Sort(pins)
	return strings.Join(pins, "\n")
}

// Trees returns those that lie over the snapshot.
func (s *Snapshot) Trees() []*Tree { return s.trees }

// Launched returns the tree of a launch, or nil.
func (s *Snapshot) Launched(spec string) *Tree {
	if i := slices.IndexFunc(s.trees, func(t *Tree) bool { return t.Launch == spec }); i >= 0 && spec != "" {
		return s.trees[i]
	}
	return nil
}

// Why returns Unread as a report can hold it.
func (t *Tree) Why() string { return redact.Clip(redact.MaskTokens(t.Unread), 200) }

// WithTrees returns the snapshot as it is once more trees are installed. Their files can be looked up,
// and are neither among its Entries nor in its digests. What the subject ships stays in place.
func (s *Snapshot) WithTrees(trees []*Tree) *Snapshot {
	entries := slices.Clone(s.entries)
	taken := map[string]bool{}
	for _, tree := range trees {
		for _, pkg := range tree.Packages {
			if pkg.Files == nil {
				continue
			}
			for _, e := range pkg.Files.entries {
				// npm unpacks no links.
				if p := path.Join(cmp.Or(tree.Site(), pkg.Dir), e.Path); e.Type == File && s.byPath[p] == nil && !taken[p] {
					laid := *e
					laid.Path, laid.shelved, laid.fetched, taken[p] = p, true, true, true
					entries = append(entries, &laid)
				}
			}
		}
	}
	wider := assemble(entries, s.Folders(), slices.Clone(s.setAside), s.limits)
	wider.Origin, wider.Name, wider.Lone, wider.Published, wider.shelf = s.Origin, s.Name, s.Lone, s.Published, s.shelf
	wider.own, wider.trees = s.Entries(), slices.Concat(s.trees, trees)
	return wider
}

// IsFetched reports whether there is an entry, and it is of a tree that lies over its snapshot.
func (e *Entry) IsFetched() bool { return e != nil && e.fetched }
