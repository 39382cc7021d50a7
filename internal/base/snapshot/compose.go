package snapshot

import "crypto/sha256"

// Compose returns a tree that holds entries of other snapshots at new paths,
// and the given empty folders. No path may lie below another entry's.
func Compose(placed map[string]*Entry, folders []string, limits Limits) *Snapshot {
	options := Options{Limits: limits.OrDefault()}
	entries := make([]*Entry, 0, len(placed))
	for p, e := range placed {
		if p != e.Path {
			moved := *e
			if moved.Path, e = p, &moved; e.Type == File && e.Hashed() {
				e.State = ""
				options.classify(e)
			}
		}
		entries = append(entries, e)
	}
	return assemble(entries, folders, nil, options.Limits)
}

// Placed returns each entry by its path, to be changed and composed again.
func (s *Snapshot) Placed() map[string]*Entry {
	placed := map[string]*Entry{}
	for _, e := range s.Entries() {
		placed[e.Path] = e
	}
	return placed
}

// NewFile returns an entry for bytes that no source holds.
func NewFile(p string, data []byte) *Entry {
	return &Entry{Path: p, Type: File, Size: int64(len(data)), Perm: 0o644, Sum: sha256.Sum256(data), data: data}
}

// NewSymlink returns an entry for a link.
func NewSymlink(p, target string) *Entry { return newSymlink(p, target) }

// IsSetAside reports whether a path is git's or a file manager's own, and so no part of any tree.
func IsSetAside(p string) bool {
	_, aside := setAsideRoot(p)
	return aside
}
