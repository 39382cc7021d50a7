package hold

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/internal/host/settings"
)

// seedVariable lists the folders that Claude Code takes as supplied by someone else. It will not refresh or remove a marketplace
// in one. Elsewhere outside its cache it calls a repository's location corrupted, and advises the removal that deletes plugins' data.
const seedVariable = "CLAUDE_CODE_PLUGIN_SEED_DIR"

var seedKey = []string{"env", seedVariable}

// canSeed reports whether a marketplace can be listed without hiding the folders that the environment lists, as the setting would.
func (c *change) canSeed(m *market) bool {
	isForeign := func(dir string) bool { return !strings.Contains(dir, copiesFolder) }
	return len(filepath.SplitList(m.dir())) == 1 &&
		(c.open(m.claudeSettings()).Get(seedKey...) != nil || !slices.ContainsFunc(filepath.SplitList(os.Getenv(seedVariable)), isForeign))
}

// seed adds a marketplace's folder to that list, or takes it out. The hold stands without it, so it is not among its edits.
func (c *change) seed(m *market, isListed bool) {
	c.alter(claude, m.claudeSettings(), seedKey, func(f *settings.File) error {
		list, _ := f.Get(seedKey...).(string)
		dirs := filepath.SplitList(list)
		switch i := slices.Index(dirs, m.dir()); {
		case isListed == (i >= 0):
			return nil
		case isListed:
			dirs = append(dirs, m.dir())
		case len(dirs) == 1:
			return f.Remove(seedKey)
		default:
			dirs = slices.Delete(dirs, i, i+1)
		}
		return f.Replace(seedKey, strings.Join(dirs, string(filepath.ListSeparator)), "")
	})
}
