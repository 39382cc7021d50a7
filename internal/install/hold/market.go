package hold

import (
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/waybill-dev/waybill/internal/base/document"
	"github.com/waybill-dev/waybill/internal/install/installed"
	"github.com/waybill-dev/waybill/internal/source"
)

// market is a marketplace whose place a folder of waybill's has taken.
type market struct {
	site
	Name   string         `json:"name"`
	Source source.Address `json:"source"`
	// Listing is the real marketplace's list of plugins, as it was last fetched.
	Listing json.RawMessage `json:"listing"`
	// Records is the folder of Claude Code's records. Reserved is set for a name that it takes from its own repository alone.
	Records  place  `json:"records,omitempty"`
	Reserved bool   `json:"reserved,omitempty"`
	Edits    []edit `json:"edits"`
}

// listFiles holds the files in which each host looks for a marketplace's list, in its order.
var listFiles = map[string][]string{
	claude: {".claude-plugin/marketplace.json"},
	codex:  {".agents/plugins/marketplace.json", ".claude-plugin/marketplace.json", ".cursor-plugin/marketplace.json"},
}

var errUnlisted = errors.New("its marketplace does not list it")

func (m *market) dir() string { return m.Folder.abs(copiesFolder, "marketplaces", m.Name) }

func (m *market) listFile() string { return filepath.Join(m.dir(), listFiles[m.Host][0]) }

// readListing returns the list of the first file that a host would read.
func readListing(host string, read func(path string) ([]byte, error)) (json.RawMessage, error) {
	for _, file := range listFiles[host] {
		if data, err := read(file); err == nil {
			if listing := parse(data); listing.Get("plugins").Is(document.Array) {
				return json.RawMessage(listing.Canonical()), nil
			}
			break
		}
	}
	return nil, errors.New("its marketplace has no list of plugins that can be read")
}

func parse(data []byte) *document.Node {
	if doc, invalid := document.ParseJSON("", data); invalid == nil {
		return doc.Root
	}
	return nil
}

func fields(node *document.Node) map[string]any {
	object := map[string]any{}
	for _, member := range node.Members() {
		object[member.Key] = json.RawMessage(member.Canonical())
	}
	return object
}

// lookUp returns a plugin's entry, and its folder unless it is elsewhere.
func lookUp(listing json.RawMessage, name string) (entry *document.Node, root string) {
	return installed.Listed(parse(listing), name)
}

// picksSkills reports whether Claude Code loads only the skills that an entry lists, which it does at a marketplace's root alone.
func picksSkills(host string, entry *document.Node, atRoot bool) bool {
	return host == claude && atRoot && entry.Get("skills") != nil
}

// catalogue returns the list that the host reads. What is held is in a folder beside it. Every other
// plugin is fetched from the real marketplace, so that it can still be installed and updated.
func (m *market) catalogue(holds []*hold) []byte {
	list, plugins := parse(m.Listing), []any{}
	catalogue, metadata, renames := fields(list), fields(list.Get("metadata")), fields(list.Get("renames"))
	for _, h := range holds {
		entry := fields(parse(h.Current.Entry))
		entry["source"] = "./" + h.Name + "/" + short(h.Current.Digest)
		// Both would be used to fetch it.
		maps.DeleteFunc(entry, func(key string, _ any) bool { return strings.HasPrefix(key, "headers") })
		if m.Host == claude {
			entry["version"] = h.Current.Version
		}
		// The host would follow a new name to a plugin that is not held.
		delete(renames, h.Name)
		plugins = append(plugins, entry)
	}
	for _, listed := range list.Get("plugins").Items() {
		entry, root := fields(listed), installed.ListedRoot(list, listed)
		if slices.ContainsFunc(holds, func(h *hold) bool { return strings.EqualFold(h.Name, listed.Get("name").Str()) }) || picksSkills(m.Host, listed, root == ".") {
			continue
		} else if root != "" {
			entry["source"] = m.remote(root)
			delete(entry, "version") // it would go stale, and the host would take that for current
		}
		plugins = append(plugins, entry)
	}
	delete(metadata, "pluginRoot")
	for key, value := range map[string]map[string]any{"metadata": metadata, "renames": renames} {
		if catalogue[key] != nil {
			catalogue[key] = value
		}
	}
	catalogue["name"], catalogue["plugins"] = m.Name, plugins
	data, _ := json.MarshalIndent(catalogue, "", "  ")
	return append(data, '\n')
}

// remote returns an entry's source for a folder of the real marketplace.
func (m *market) remote(root string) map[string]string {
	from := map[string]string{"source": "git-subdir", "url": m.Source.Location, "path": root, "ref": m.Source.Ref}
	if root == "." {
		from["source"], from["path"] = "url", ""
	}
	maps.DeleteFunc(from, func(_, value string) bool { return value == "" })
	return from
}

func (c *change) heldIn(m *market) []*hold {
	return slices.DeleteFunc(slices.Clone(c.Holds), func(h *hold) bool { return h.site != m.site || h.Market != m.Name })
}

// divert points the host at the folder of a marketplace, which it adds to the state.
func (c *change) divert(m market) {
	if old := c.market(m.site, m.Name); old != nil {
		m.Edits = old.Edits
		*old = m
	} else {
		m.Edits = nil
		c.Markets = append(c.Markets, &m)
	}
	map[string]func(*market){claude: c.divertClaude, codex: c.divertCodex}[m.Host](c.market(m.site, m.Name))
}

// isDiverted reports whether the host still reads waybill's folder, whatever else has become of its settings.
func (c *change) isDiverted(m *market) bool {
	return slices.ContainsFunc(m.Edits, func(e edit) bool { return e.Now == m.dir() && c.stands(e) })
}

// settleMarket writes a marketplace's catalogue, or gives the marketplace back once nothing in it is held.
func (c *change) settleMarket(m *market) {
	if holds := c.heldIn(m); len(holds) > 0 {
		delete(c.Retired, placeOf(m.listFile()))
		c.putFile(m.listFile(), m.catalogue(holds))
		return
	}
	if c.undo(m); m.Reserved {
		c.seed(m, false)
	}
	c.Markets = slices.DeleteFunc(c.Markets, func(other *market) bool { return other == m })
	c.Retired[placeOf(m.listFile())] = time.Now().UTC()
}
