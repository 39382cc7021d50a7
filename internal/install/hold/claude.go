package hold

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/waybill-dev/waybill/internal/base/document"
	"github.com/waybill-dev/waybill/internal/base/ondisk"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/formats/lockfile"
	"github.com/waybill-dev/waybill/internal/host/settings"
	"github.com/waybill-dev/waybill/internal/install/installed"
	"github.com/waybill-dev/waybill/internal/source"
)

const claudeInstalls, claudeMarkets, writtenRecords = "/installed_plugins.json", "/known_marketplaces.json", "records"

func (at site) claudeSettings() place { return at.Folder + "/settings.json" }

// asNode returns a setting's value as a document's.
func asNode(value any) *document.Node {
	data, _ := json.Marshal(value)
	return parse(data)
}

// claudeMarket returns a marketplace as Claude Code has it.
func (c *change) claudeMarket(at site, records place, name string) (market, error) {
	if m := c.market(at, name); m != nil && c.isDiverted(m) {
		return *m, nil
	}
	m, known := market{site: at, Name: name, Records: records}, asNode(c.open(records+claudeMarkets).Get(name))
	clone := known.Get("installLocation").Str()
	var err error
	switch m.Source, err = installed.MarketAddress(known.Get("source"), clone); {
	case known.Get("source") == nil:
		return m, errors.New("the host has no marketplace for it that waybill can stand in for")
	case m.Source.Kind == source.Local:
		return m, errors.New("its marketplace is a folder of your own, which the host runs as it is")
	case err != nil || known.Get("source", "path") != nil:
		return m, errors.New("its marketplace is not a git repository with its list in the usual place")
	}
	// For OWNER/NAME the host has chosen between SSH and HTTPS, and a private repository may answer only the one.
	config, _ := ondisk.ReadFile(filepath.Join(clone, ".git", "config"))
	if ssh := "git@github.com:" + known.Get("source", "repo").Str() + ".git"; bytes.Contains(config, []byte("url = "+ssh)) {
		m.Source.Location = ssh
	}
	m.Reserved = slices.ContainsFunc(lockfile.Spellings(m.Source), func(spelling string) bool { return strings.HasPrefix(strings.ToLower(spelling), "github:anthropics/") })
	if m.Listing, err = readListing(claude, func(p string) ([]byte, error) { return ondisk.ReadFile(filepath.Join(clone, p)) }); err != nil {
		return m, fmt.Errorf("%w; run claude plugin marketplace update %s", err, name)
	}
	return m, nil
}

// divertClaude writes the host's record first: with the setting alone, its next start loads nothing.
// A reserved name is refused for a folder. The host reads it from its recorded location all the same, and will not refresh it there.
func (c *change) divertClaude(m *market) {
	known, own := m.Records+claudeMarkets, m.claudeSettings()
	from := any(map[string]any{"source": "directory", "path": m.dir()})
	if m.Reserved {
		from = c.open(known).Get(m.Name, "source")
		c.set(m, known, false, m.Name, "autoUpdate")
		c.set(m, own, false, "extraKnownMarketplaces", m.Name, "autoUpdate")
		c.seed(m, c.canSeed(m))
	} else {
		c.set(m, known, from, m.Name, "source")
	}
	c.set(m, known, m.dir(), m.Name, "installLocation")
	c.set(m, own, from, "extraKnownMarketplaces", m.Name, "source")
}

// claudeRecords returns a copy of a plugin's records, one for each scope or project that has it.
func (c *change) claudeRecords(records place, key string) (list []map[string]any) {
	items, _ := settings.Plain(c.open(records+claudeInstalls).Get("plugins", key)).([]any)
	for _, item := range items {
		if record, isObject := item.(map[string]any); isObject {
			list = append(list, record)
		}
	}
	return list
}

// claudeCopy returns the folder that the host runs for a plugin, with its version and commit.
func (c *change) claudeCopy(records place, key string) (dir, version, commit string, _ error) {
	for _, record := range asNode(c.claudeRecords(records, key)).Items() {
		own := record.Get("installPath").Str()
		if dir != "" && own != dir {
			return "", "", "", errors.New("projects have it at different versions; update them alike first")
		}
		dir, version, commit = own, record.Get("version").Str(), record.Get("gitCommitSha").Str()
	}
	if !exists(dir) {
		return "", "", "", errors.New("the host's copy of it has gone; install it again")
	}
	return dir, version, commit, nil
}

// pointClaude tells the host's records of a release. Under a reserved name they say what runs. Otherwise the
// host runs the catalogue's folder, and its cache is kept in step for the scripts that look for a plugin there.
func (c *change) pointClaude(h *hold, plugin *snapshot.Snapshot) {
	m := c.market(h.site, h.Market)
	if h.Written == nil {
		h.Written = map[string]string{writtenRecords: c.open(m.Records+claudeInstalls).Text("plugins", h.key())}
	}
	if m.Reserved {
		c.recordInClaude(m, h, h.copyOf(h.Current))
	} else {
		c.cacheInClaude(m, h, h.Current.asPublished(plugin))
	}
}

// cacheInClaude leaves a plugin as the host's own update would. files is nil if they cannot be had.
func (c *change) cacheInClaude(m *market, h *hold, files *snapshot.Snapshot) {
	dir := m.Records.abs("cache", h.Market, h.Name, h.Current.Version)
	if was := h.firstRecord(); was.Get("version").Str() == h.Current.Version && exists(was.Get("installPath").Str()) {
		dir = was.Get("installPath").Str()
	}
	// The host marks for deletion a copy that no record names.
	if files != nil && !c.put(dir, files) {
		c.putFile(filepath.Join(dir, ".orphaned_at"), nil)
	}
	c.recordInClaude(m, h, dir)
}

// firstRecord returns the host's record of a plugin from before it was held, or nil.
func (h *hold) firstRecord() *document.Node {
	return append(parse([]byte(h.Written[writtenRecords])).Items(), nil)[0]
}

func (c *change) recordInClaude(m *market, h *hold, dir string) {
	const copied = "entryDeclarations" // from the catalogue, by the host
	records := c.claudeRecords(m.Records, h.key())
	if len(records) == 0 {
		return
	}
	for _, record := range records {
		record["installPath"], record["version"] = dir, h.Current.Version
		if h.Current.Source.Kind == source.Git && h.Current.Source.Ref != "" {
			record["gitCommitSha"] = h.Current.Source.Ref
		}
		if delete(record, copied); h.firstRecord().Get(copied) != nil {
			record[copied] = json.RawMessage(h.firstRecord().Get(copied).Canonical())
		}
	}
	c.write(claude, m.Records+claudeInstalls, []string{"plugins", h.key()}, records, h.Written[writtenRecords])
}

// enrolClaude gives a new plugin the record and the setting that the host's own install would.
func (c *change) enrolClaude(m *market, h *hold) {
	now := time.Now().UTC().Format(time.RFC3339)
	h.Written = map[string]string{writtenRecords: ""}
	c.write(claude, m.Records+claudeInstalls, []string{"plugins", h.key()}, []any{map[string]any{"scope": "user", "installedAt": now, "lastUpdated": now}}, "")
	c.write(claude, m.claudeSettings(), []string{"enabledPlugins", h.key()}, true, "")
}
