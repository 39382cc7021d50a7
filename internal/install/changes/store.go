package changes

import (
	"archive/tar"
	"bufio"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/waybill-dev/waybill/internal/base/atomicfile"
	"github.com/waybill-dev/waybill/internal/base/dirs"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/host"
)

const (
	storeVersion = 1
	copySuffix   = ".tgz"
	// largestCopy bounds one install, unpacked, and budget all copies together, packed.
	largestCopy = 128 << 20
	budget      = 256 << 20
)

// sighting is an install as it was last seen. Its digest outlasts its copy, so a change is noticed even without one.
type sighting struct {
	Name   string `json:"name"`
	Digest string `json:"digest"`
	// OnDisk is the digest of what the host ran, local drift included.
	OnDisk string `json:"onDisk,omitempty"`
	// Dependencies is the digest of the node_modules folders in that.
	Dependencies string `json:"dependencies,omitempty"`
	// Earlier is the digest of what it last changed from, so that a change in the table of one look can be opened in the next.
	Earlier string `json:"earlier,omitempty"`
	// Held is the digest of the release that it was held at.
	Held string `json:"held,omitempty"`
	// Launches holds what the packages that it launches resolved to.
	Launches []*snapshot.Tree `json:"launches,omitempty"`
}

// store is the last look: an index, and a copy of each tree named by its digest.
type store struct {
	Version int    `json:"version"`
	Time    string `json:"time"`
	// Scopes lists those that have been looked at whole.
	Scopes   []string            `json:"scopes"`
	Installs map[string]sighting `json:"installs"`

	dir    string
	lock   *flock.Flock
	budget int64
	// kept lists the digests that the index on disk names.
	kept []string
}

func openStore(ctx context.Context, say func(string, ...any)) (*store, error) {
	state, err := dirs.State()
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(state, "seen")
	s := &store{dir: dir, lock: flock.New(filepath.Join(dir, "lock")), budget: budget}
	if err = os.MkdirAll(dir, 0o700); err == nil {
		_, err = s.lock.TryLockContext(ctx, 50*time.Millisecond)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write to %s: %w; set XDG_STATE_HOME to a writable folder", dirs.Shorten(dir), err)
	}
	data, err := os.ReadFile(filepath.Join(dir, "index.json"))
	if err == nil {
		err = json.Unmarshal(data, s)
	}
	if s.Version > storeVersion {
		s.close()
		return nil, fmt.Errorf("%s was written by a newer waybill; upgrade, or delete it", dirs.Shorten(dir))
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		say("the record of the last look is damaged, so this counts as a first look")
	}
	if err != nil || s.Installs == nil {
		s.Time, s.Scopes, s.Installs = "", nil, map[string]sighting{}
	}
	for _, seen := range s.Installs {
		s.kept = append(s.kept, seen.Digest, seen.Earlier)
	}
	return s, nil
}

func (s *store) close() { _ = s.lock.Close() }

func (s *store) path(digest string) string {
	return filepath.Join(s.dir, filepath.Base(strings.TrimPrefix(digest, "sha256:"))+copySuffix)
}

// keepable returns a tree without its dependencies, and with a stand-in for each secret file, so that no secret is copied.
func keepable(snap *snapshot.Snapshot) *snapshot.Snapshot {
	placed := map[string]*snapshot.Entry{}
	for _, e := range snap.Entries() {
		switch {
		case !e.Hashed() || host.InDependencies(e.Path):
		case e.State == snapshot.Secret:
			placed[e.Path] = snapshot.NewFile(e.Path, []byte(e.Sum.String()))
			placed[e.Path].State = snapshot.Secret
		default:
			placed[e.Path] = e
		}
	}
	tree := snapshot.Compose(placed, nil, snapshot.Limits{})
	tree.Name, tree.Origin = snap.Name, snap.Origin
	return tree
}

func dependenciesDigest(snap *snapshot.Snapshot) string {
	if snap == nil {
		return ""
	}
	placed := map[string]*snapshot.Entry{}
	for _, e := range snap.Entries() {
		if host.InDependencies(e.Path) {
			placed[e.Path] = e
		}
	}
	return snapshot.Compose(placed, nil, snapshot.Limits{}).Digest(".")
}

// touch marks a copy as just seen, and reports whether there is one.
func (s *store) touch(digest string) bool {
	return os.Chtimes(s.path(digest), time.Time{}, time.Now()) == nil
}

// keep stores a copy if it can. Without one the next look still sees that there was a change, and says that it cannot show it.
func (s *store) keep(snap *snapshot.Snapshot) {
	var size int64
	for _, e := range snap.Entries() {
		size += e.Size
	}
	digest := snap.Digest(".")
	if size > largestCopy || s.touch(digest) {
		return
	}
	_ = atomicfile.WriteFrom(s.path(digest), 0o600, func(w io.Writer) error {
		buffered := bufio.NewWriter(w)
		packed, _ := gzip.NewWriterLevel(buffered, gzip.BestSpeed)
		archive := tar.NewWriter(packed)
		for _, e := range snap.Entries() {
			if err := pack(archive, e); err != nil {
				return err
			}
		}
		return cmp.Or(archive.Close(), packed.Close(), buffered.Flush())
	})
}

func pack(archive *tar.Writer, e *snapshot.Entry) error {
	if e.Type == snapshot.Symlink {
		return archive.WriteHeader(&tar.Header{Name: e.Path, Typeflag: tar.TypeSymlink, Linkname: e.Target})
	}
	content, err := e.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	if err = archive.WriteHeader(&tar.Header{Name: e.Path, Size: e.Size, Mode: int64(e.Perm)}); err == nil {
		_, err = io.Copy(archive, content)
	}
	return err
}

// load returns the copy of what was seen, or nil if there is none that has its digest.
func (s *store) load(seen sighting) *snapshot.Snapshot {
	f, err := os.Open(s.path(seen.Digest))
	if err != nil {
		return nil
	}
	defer f.Close()
	packed, err := gzip.NewReader(f)
	if err != nil {
		return nil
	}
	builder, err := snapshot.NewBuilder(snapshot.Options{})
	for archive := tar.NewReader(packed); err == nil; {
		var header *tar.Header
		if header, err = archive.Next(); err == nil && header.Typeflag == tar.TypeSymlink {
			err = builder.AddSymlink(header.Name, header.Linkname)
		} else if err == nil {
			err = builder.AddFile(header.Name, fs.FileMode(header.Mode).Perm(), header.Size, archive)
		}
	}
	if !errors.Is(err, io.EOF) {
		return nil
	}
	if snap, err := builder.Finish(nil); err == nil && snap.Digest(".") == seen.Digest {
		return snap
	}
	return nil
}

func (s *store) save() error {
	s.Version, s.Time, s.kept = storeVersion, time.Now().UTC().Format(time.RFC3339), nil
	data, _ := json.Marshal(s)
	if err := atomicfile.Write(filepath.Join(s.dir, "index.json"), data, 0o600); err != nil {
		return fmt.Errorf("cannot remember this look: %w", err)
	}
	for _, seen := range s.Installs {
		s.kept = append(s.kept, seen.Digest, seen.Earlier)
	}
	s.sweep()
	return nil
}

// sweep removes the copies that the index does not name, and then, over the budget, those that were seen longest ago.
func (s *store) sweep() {
	needed := map[string]bool{}
	for _, digest := range s.kept {
		needed[s.path(digest)] = true
	}
	var copies []fs.FileInfo
	listing, _ := os.ReadDir(s.dir)
	for _, item := range listing {
		if info, err := item.Info(); err == nil && strings.Contains(item.Name(), copySuffix) {
			copies = append(copies, info)
		}
	}
	slices.SortFunc(copies, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	left := s.budget
	for _, info := range copies {
		if file := filepath.Join(s.dir, info.Name()); needed[file] && info.Size() <= left {
			left -= info.Size()
		} else {
			_ = os.Remove(file)
		}
	}
}
