package hold

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/waybill-dev/waybill/internal/base/ondisk"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/install/installed"
	"github.com/waybill-dev/waybill/internal/source"
)

const codexConfig = "/config.toml"

// codexMarket returns a marketplace as Codex has it.
func (c *change) codexMarket(at site, name string) (market, error) {
	if m := c.market(at, name); m != nil && c.isDiverted(m) {
		return *m, nil
	}
	m, known := market{site: at, Name: name}, asNode(c.open(at.Folder+codexConfig).Get("marketplaces", name))
	var err error
	switch m.Source, err = source.Parse("git:" + known.Get("source").Str() + "#" + known.Get("ref").Str()); {
	case known.Get("source_type").Str() == "local":
		return m, errors.New("its marketplace is a folder of your own, from which the host copies it")
	case known.Get("source_type").Str() != "git" || err != nil:
		return m, errors.New("the host has no marketplace for it that waybill can stand in for")
	}
	if m.Listing, err = readListing(codex, func(p string) ([]byte, error) { return ondisk.ReadFile(at.Folder.abs(".tmp", "marketplaces", name, p)) }); err != nil {
		return m, fmt.Errorf("%w; run codex plugin marketplace upgrade %s", err, name)
	}
	return m, nil
}

func (c *change) divertCodex(m *market) {
	c.set(m, m.Folder+codexConfig, "local", "marketplaces", m.Name, "source_type")
	c.set(m, m.Folder+codexConfig, m.dir(), "marketplaces", m.Name, "source")
}

func (h *hold) codexCache() string { return h.Folder.abs("plugins", "cache", h.Market, h.Name) }

// codexCopy returns the version that Codex runs of those in a folder, or "".
func codexCopy(cache string) string {
	if versions := subfolders(cache); len(versions) > 0 {
		return slices.MaxFunc(versions, installed.ByCodexPreference)
	}
	return ""
}

// pointCodex puts a plugin in the cache, which is what Codex runs. A version that it would prefer has to go at once.
func (c *change) pointCodex(h *hold, files *snapshot.Snapshot) {
	dir := filepath.Join(h.codexCache(), h.Current.Version)
	c.put(dir, files)
	for _, other := range subfolders(h.codexCache()) {
		if order := installed.ByCodexPreference(other, dir); other != dir && order >= 0 {
			c.put(other, nil)
		} else if _, isRetired := c.Retired[placeOf(other)]; other != dir && !isRetired {
			c.Retired[placeOf(other)] = time.Now().UTC()
		}
	}
}

func (c *change) enrolCodex(h *hold) {
	c.write(codex, h.Folder+codexConfig, []string{"plugins", h.key()}, map[string]any{"enabled": true}, "")
}
