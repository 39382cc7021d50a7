package hold

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/document"
	"github.com/waybill-dev/waybill/internal/base/ondisk"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/formats/compare"
	"github.com/waybill-dev/waybill/internal/install/installed"
)

// standing is how a hold stands in its host's files.
type standing struct {
	state, why string
	// argv and declaration are a server's, as they would be with no hold.
	argv        []string
	declaration *snapshot.Snapshot
}

func (hs *Holds) standingOf(h *hold) standing { return hs.standings[h] }

func (c *change) standing(h *hold) (s standing) {
	if c.err = nil; h.isPlugin() {
		s = c.pluginStanding(h)
	} else {
		s = c.serverStanding(h)
	}
	if c.err != nil {
		s.state, s.why = Displaced, c.err.Error()
	}
	for dir := range h.foldersOf(h.Current) {
		if s.state == Held && !exists(dir) {
			s.state, s.why = Missing, "its held copy has gone"
		}
	}
	return s
}

func (c *change) pluginStanding(h *hold) standing {
	m := c.market(h.site, h.Market)
	running := []string{codexCopy(h.codexCache())}
	isInstalled := h.Host == codex && (running[0] != "" || c.open(h.Folder+codexConfig).Get("plugins", h.key()) != nil)
	if h.Host == claude {
		running = nil
		for _, record := range asNode(c.claudeRecords(m.Records, h.key())).Items() {
			// Otherwise the host runs the catalogue's folder, whatever its record says.
			if isInstalled = true; m.Reserved {
				running = append(running, record.Get("installPath").Str())
			}
		}
	}
	// The host's uninstall removes the setting too. With that still there, it installs the plugin again.
	if !isInstalled && (h.Host != claude || c.open(h.claudeSettings()).Get("enabledPlugins", h.key()) != true) {
		return standing{state: gone}
	} else if !isInstalled {
		return standing{state: Displaced, why: "the host's record of it has gone; claude plugin install " + h.key() + " brings that back, and waybill hold then the approved release"}
	} else if i := slices.IndexFunc(m.Edits, func(e edit) bool { return !c.stands(e) }); i >= 0 {
		return standing{state: Displaced, why: fmt.Sprintf("%s in %s was changed, so the host may update it", strings.Join(m.Edits[i].Key, "."), filepath.Base(string(m.Edits[i].File)))}
	}
	if catalogue, err := ondisk.ReadFile(m.listFile()); err != nil {
		return standing{state: Missing, why: "the folder of its held marketplace has gone"}
	} else if _, root := lookUp(catalogue, h.Name); filepath.Join(m.dir(), root) != h.copyOf(h.Current) {
		return standing{state: Displaced, why: "its held marketplace no longer lists the held copy"}
	}
	for _, dir := range running {
		if dir == "" {
			return standing{state: Missing, why: "the host's cache lacks it"}
		} else if dir != h.copyOf(h.Current) && dir != filepath.Join(h.codexCache(), h.Current.Version) && compare.Verdict(compareFolder(c.ctx, dir, h.Current.Files, true)) != compare.Match {
			return standing{state: Displaced, why: "the host has installed another version in its place"}
		}
	}
	return standing{state: Held}
}

func (c *change) serverStanding(h *hold) standing {
	server := c.declaration(h)
	rest, hasHead := ownArguments(server, h.Current.Head)
	argv := slices.Concat(h.Launcher, rest)
	s := standing{state: Held, argv: argv, declaration: asSubject(h.Name, server, argv)}
	switch {
	case !server.Is(document.Object) && !c.mentions(h):
		s.state = gone
	case !hasHead:
		s.state, s.why = Displaced, "its declaration no longer starts the held copy"
	case h.Shared != "" && digestOf(asNode(c.open(h.Shared).Get("mcpServers", h.Name)).Canonical()) != h.Declared:
		s.state, s.why = Displaced, "the project's "+filepath.Base(string(h.Shared))+" has changed it since; the held one runs until it is held again"
	}
	return s
}

// mentions reports whether a server's file still starts something from its copies, as when the user has renamed it.
func (c *change) mentions(h *hold) bool {
	return bytes.Contains(c.open(h.File).Bytes(), []byte(h.id()))
}

// edited says how a copy that runs differs from what was approved, or is nil.
func (h *hold) edited(ctx context.Context) error {
	differences, _ := h.differences(ctx, h.Current, true)
	if compare.Verdict(differences) != compare.Differs {
		return nil
	}
	return fmt.Errorf("its held copy is not as it was approved (%s is %s); waybill hold %s --force saves the changes and restores it", differences[0].Path, differences[0].State, h.key())
}

func compareFolder(ctx context.Context, dir string, files ondisk.Files, isPlugin bool) []evidence.Difference {
	actual, err := installed.Read(ctx, dir, nil)
	if err != nil {
		return []evidence.Difference{{Path: ".", State: map[bool]string{true: compare.Unreadable, false: compare.Missing}[exists(dir)], Class: evidence.Resolved}}
	}
	expected := slices.DeleteFunc(compare.Recorded(files), func(f compare.Expected) bool { return ondisk.Litter(f.Path) })
	return compare.Files(expected, actual, map[bool]compare.Rules{true: installed.HostMade()}[isPlugin])
}

// differences compares the copies of a release with what was approved, and for one that runs, Codex's own too. strays are the files that are new or changed.
func (h *hold) differences(ctx context.Context, r *release, runs bool) (differences []evidence.Difference, strays []string) {
	folders := h.foldersOf(r)
	if dir := codexCopy(h.codexCache()); runs && h.Host == codex && h.isPlugin() && dir != "" {
		folders[dir] = r.Files
	}
	differences = []evidence.Difference{}
	for _, dir := range slices.Sorted(maps.Keys(folders)) {
		for _, d := range compareFolder(ctx, dir, folders[dir], dir != h.launchesOf(r)) {
			if differences = append(differences, d); d.State == compare.Modified || d.State == compare.Extra {
				strays = append(strays, filepath.Join(dir, d.Path))
			}
		}
	}
	return differences, strays
}
