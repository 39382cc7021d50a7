// Package hold keeps plugins and launched servers on approved bytes, and lets an update through once it is approved.
//
// A held plugin is a copy in a marketplace of waybill's own, which takes the place of the real one under the same name.
// A held server starts from a copy of its resolved packages. Neither needs waybill to run.
package hold

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/waybill-dev/waybill/internal/base/dirs"
	"github.com/waybill-dev/waybill/internal/base/ondisk"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/install/installed"
	"github.com/waybill-dev/waybill/internal/source"
)

const (
	stateVersion = 1
	holdsFile    = "holds.json"
	// copiesFolder is in each host's folder, so that the copies go wherever that does.
	copiesFolder = "waybill-held"

	claude, codex = "claude", "codex"
)

// state is what is held. Only a journalled change and the pruning after it write it.
type state struct {
	Version int       `json:"version"`
	Holds   []*hold   `json:"holds"`
	Markets []*market `json:"marketplaces"`
	// Retired holds the copies that are no longer needed, with when each last was what a host starts.
	Retired map[place]time.Time `json:"retired"`
	// Made lists the files and objects that were made for a setting, each as a file and a key. The key "" is the braces of an empty file.
	Made [][]string `json:"made"`
	// Noticed lists the settings files that have the notice's hook, by its command.
	Noticed map[place]string `json:"noticed"`
}

// place is a path that starts with "~" if it is in the home folder.
type place string

func placeOf(abs string) place { return place(dirs.Shorten(abs)) }

func (p place) abs(below ...string) string {
	return filepath.Join(append([]string{source.Options{}.Path(string(p) + "/")}, below...)...)
}

// site is a host with its folder, of which a user can have several.
type site struct {
	Host   string `json:"host"`
	Folder place  `json:"folder"`
}

// hold is one plugin or server.
type hold struct {
	site
	Name string `json:"name"`
	// Market is set for a plugin, and File and Key for a server's declaration.
	Market string   `json:"marketplace,omitempty"`
	File   place    `json:"file,omitempty"`
	Key    []string `json:"key,omitempty"`
	// Launcher is the part of a server's command that fetched it.
	Launcher []string `json:"launcher,omitempty"`
	// Shared is the project's file whose declaration this one overrides, and Declared the digest of that declaration.
	Shared   place  `json:"shared,omitempty"`
	Declared string `json:"declared,omitempty"`
	// Written holds the host's values for it, as they were written before the hold.
	Written map[string]string `json:"written,omitempty"`

	Current  *release `json:"current"`
	Previous *release `json:"previous,omitempty"`
	// Reviewed is set once Current is a release that was shown and approved.
	Reviewed bool   `json:"reviewed,omitempty"`
	Skipped  string `json:"skipped,omitempty"`
}

// release is one version, with all that is needed to get exactly it again.
type release struct {
	// Content identifies its files and what its entry adds to them, and Digest that with Trees and Loose.
	Digest  string `json:"digest"`
	Content string `json:"content"`
	Version string `json:"version"`
	// Source is pinned. It is empty if the host kept no record of one.
	Source source.Address  `json:"source,omitzero"`
	Root   string          `json:"root,omitempty"`
	Entry  json.RawMessage `json:"entry,omitempty"`
	// AtRoot is set for a plugin that is its marketplace's whole folder, and Found for one that was taken from the host as it was.
	AtRoot bool `json:"atRoot,omitempty"`
	Found  bool `json:"found,omitempty"`
	// Trees are the launches that are held. Loose were held in the release before, and cannot be now. Floats names all that it starts and is not held, and says why.
	Trees  []*snapshot.Tree  `json:"trees,omitempty"`
	Loose  []*snapshot.Tree  `json:"loose,omitempty"`
	Floats map[string]string `json:"floats,omitempty"`

	// Files and Launched list its two copies. Originals holds the files that are otherwise in the first than they were published.
	Files     ondisk.Files      `json:"files,omitempty"`
	Launched  ondisk.Files      `json:"launched,omitempty"`
	Originals map[string][]byte `json:"originals,omitempty"`
	// Head stands in a server's command in place of its launcher.
	Head []string  `json:"head,omitempty"`
	Left time.Time `json:"left,omitzero"`
}

func digestOf(parts ...string) string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}

func short(digest string) string { return digest[len("sha256:"):][:12] }

func (h *hold) id() string {
	return short(digestOf(slices.Concat([]string{h.Host, string(h.Folder), h.Name, h.Market, string(h.File)}, h.Key)...))
}

func (h *hold) isPlugin() bool { return h.Market != "" }

func (h *hold) kind() string {
	return map[bool]string{true: installed.Plugin, false: installed.Server}[h.isPlugin()]
}

// key is the name by which the host knows it.
func (h *hold) key() string { return strings.TrimSuffix(h.Name+"@"+h.Market, "@") }

func (h *hold) called(name string) bool { return name == h.Name || name == h.key() }

// copies and launches are the folders that hold each release's own files, and the packages that it starts.
func (h *hold) copies() string   { return h.Folder.abs(copiesFolder, "marketplaces", h.Market, h.Name) }
func (h *hold) launches() string { return h.Folder.abs(copiesFolder, "launches", h.id()) }

func (h *hold) copyOf(r *release) string     { return filepath.Join(h.copies(), short(r.Digest)) }
func (h *hold) launchesOf(r *release) string { return filepath.Join(h.launches(), short(r.Digest)) }

// foldersOf returns the folders of a release, with what each should hold.
func (h *hold) foldersOf(r *release) map[string]ondisk.Files {
	folders := map[string]ondisk.Files{}
	if r != nil && h.isPlugin() {
		folders[h.copyOf(r)] = r.Files
	}
	if r != nil && len(r.Launched) > 0 {
		folders[h.launchesOf(r)] = r.Launched
	}
	return folders
}

func (s *state) hold(id string) *hold {
	if i := slices.IndexFunc(s.Holds, func(h *hold) bool { return h.id() == id }); i >= 0 {
		return s.Holds[i]
	}
	return nil
}

// label returns the shortest name that means no plugin of another marketplace.
func (s *state) label(h *hold) string {
	if slices.ContainsFunc(s.Holds, func(other *hold) bool { return other.Name == h.Name && other.Market != h.Market }) {
		return h.key()
	}
	return h.Name
}

func (s *state) market(at site, name string) *market {
	if i := slices.IndexFunc(s.Markets, func(m *market) bool { return m.site == at && m.Name == name }); i >= 0 {
		return s.Markets[i]
	}
	return nil
}

// needed returns the copies that a hold runs or can go back to, with when each stopped running, if it has.
func (s *state) needed() map[place]time.Time {
	needed := map[place]time.Time{}
	for _, h := range s.Holds {
		for _, r := range []*release{h.Previous, h.Current} {
			for dir := range h.foldersOf(r) {
				needed[placeOf(dir)] = r.Left
			}
		}
	}
	return needed
}

// encode returns nil when there is nothing left to remember.
func (s *state) encode() []byte {
	if len(s.Holds)+len(s.Markets)+len(s.Retired)+len(s.Noticed) == 0 {
		return nil
	}
	data, _ := json.Marshal(s)
	return data
}

func statePath(name string) (string, error) {
	dir, err := dirs.State()
	return filepath.Join(dir, "held", name), err
}

func loadState() (*state, error) {
	s := &state{Version: stateVersion, Retired: map[place]time.Time{}, Noticed: map[place]string{}}
	file, err := statePath(holdsFile)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(file)
	if !errors.Is(err, fs.ErrNotExist) && (cmp.Or(err, json.Unmarshal(data, s)) != nil || !s.isSound()) {
		return nil, fmt.Errorf("%s is damaged or from a newer waybill; what is held keeps working, so upgrade, or restore the file, or undo the holds by hand and delete it", dirs.Shorten(file))
	} else if dir := s.unrecorded(); dir != "" {
		return nil, fmt.Errorf("%s is held, and %s does not record that; set XDG_STATE_HOME as it was for waybill hold, or restore the file, or undo the hold by hand and delete the folder", placeOf(dir), dirs.Shorten(file))
	}
	return s, nil
}

// unrecorded returns the folder of a held marketplace that is not in the state, or "". Its plugins would pass for current for ever.
func (s *state) unrecorded() string {
	for _, at := range []site{siteOf(claude), siteOf(codex)} {
		for _, dir := range subfolders(at.Folder.abs(copiesFolder, "marketplaces")) {
			m := &market{site: at, Name: filepath.Base(dir)}
			if _, isRetired := s.Retired[placeOf(m.listFile())]; !isRetired && s.market(at, m.Name) == nil && exists(m.listFile()) {
				return dir
			}
		}
	}
	return ""
}

func (s *state) isSound() bool {
	isWhole := func(r *release) bool { return r != nil && len(r.Digest) == len(digestOf()) }
	return s.Version == stateVersion && s.Retired != nil && s.Noticed != nil && !slices.Contains(s.Markets, nil) && !slices.ContainsFunc(s.Holds, func(h *hold) bool {
		return h == nil || !isWhole(h.Current) || h.Previous != nil && !isWhole(h.Previous) || h.isPlugin() && s.market(h.site, h.Market) == nil
	})
}
