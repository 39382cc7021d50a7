package hold

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/internal/base/document"
	"github.com/waybill-dev/waybill/internal/install/installed"
)

// candidate is something installed, and what holding it takes. Its hold has a current release only if that is to stay.
type candidate struct {
	*hold
	market               market
	dir, version, commit string
	server               *document.Node
	// err says why it cannot be held, and isStill is set if that is because nothing updates it unasked.
	err     error
	isStill bool

	next   *copies
	strays []string
}

// candidates lists everything that is installed, and Claude Code's plugins for every project, as a marketplace is held for all of them.
func (j *Job) candidates(view *change) (all []*candidate) {
	add := func(c *candidate) {
		c.err, view.err = cmp.Or(view.err, c.err), nil
		if j.covers(c.Host) && !slices.ContainsFunc(all, func(other *candidate) bool { return other.id() == c.id() }) {
			all = append(all, c)
		}
	}
	at, records := siteOf(claude), placeOf(j.ClaudeFolder())
	plugins, _ := view.open(records + claudeInstalls).Get("plugins").(map[string]any)
	view.err = nil // it has an item of its own
	for _, key := range slices.Sorted(maps.Keys(plugins)) {
		if c := j.plugin(at, key); c.Market != "builtin" && len(view.claudeRecords(records, key)) > 0 {
			if c.market, c.err = view.claudeMarket(at, records, c.Market); c.err == nil && c.Current == nil {
				c.dir, c.version, c.commit, c.err = view.claudeCopy(records, key)
			}
			add(c)
		}
	}
	for _, dir := range subfolders(records.abs("synced")) {
		add(&candidate{hold: &hold{site: at, Name: filepath.Base(dir)}, err: errors.New("it is synced from your account")})
	}
	for _, it := range j.Items {
		c := &candidate{hold: &hold{site: siteOf(it.Host), Name: it.Name}}
		_, server := it.Declared()
		switch {
		case server != nil && it.Hold != nil && it.Hold.State == Displaced && j.byItem[it].Shared != "":
			continue // the project's own declaration is the candidate
		case server != nil:
			c = j.server(it)
		case it.Host == claude && it.Hold != nil && plugins[it.HostKey()] == nil && it.Hold.State == Displaced:
			c.hold, c.err = j.byItem[it], errors.New(it.Hold.Reason)
		case it.Kind == installed.Hook || it.Hold != nil && (it.Host == claude || !j.byItem[it].is(it)):
			continue
		case it.Kind == installed.Record:
			c.err = errors.New("it cannot be read, so what it declares is not known")
			c.isStill = it.Update != installed.Failed
		case it.Installer == "waybill":
			c.err, c.isStill = errors.New("waybill installed it, and nothing else updates it"), true
		case it.Kind != installed.Plugin || it.Installer == "none":
			c.err, c.isStill = errors.New("no host updates it"), true
		case it.Host == claude && plugins[it.HostKey()] != nil && len(view.claudeRecords(records, it.HostKey())) > 0:
			continue
		case it.Dir == "" && it.Hold == nil && (it.Host == claude || it.Host == codex):
			c.err = errors.New("the settings enable it, and it is not installed")
		case it.Host == codex:
			c = j.plugin(c.site, it.HostKey())
			c.dir, c.version = it.Dir, filepath.Base(it.Dir)
			c.market, c.err = view.codexMarket(c.site, c.Market)
		default:
			c.err = errors.New("only the plugins of Claude Code and Codex can be held")
		}
		add(c)
	}
	return all
}

func (j *Job) plugin(at site, key string) *candidate {
	name, market, _ := strings.Cut(key, "@")
	h := &hold{site: at, Name: name, Market: market}
	return &candidate{hold: cmp.Or(j.hold(h.id()), h)}
}

func (j *Job) server(it *installed.Item) *candidate {
	file, server := it.Declared()
	c := &candidate{hold: &hold{site: siteOf(it.Host), Name: it.Name, File: placeOf(file), Key: keyOf(server)}, server: server}
	if it.Hold != nil && it.Hold.State != Displaced {
		c.hold = j.byItem[it]
		return c
	}
	l, err := parseLaunch(argvOf(server))
	own, key := j.ClaudeServers()
	switch c.Launcher = l.head; {
	case server.Get("command") == nil:
		c.err = errRemote
	case !installed.Launches(server):
		c.err, c.isStill = errors.New("it is a program of your own, which no host updates"), true
	case err != nil:
		c.err = err
	case it.Scope == "system":
		c.err = errors.New("it is declared for the whole machine")
	case it.Scope == "user" || file == own:
	case it.Host != claude:
		c.err = errors.New("the project's file, which others share, would get a path of this machine; declare it in your own settings")
	default:
		c.Shared, c.Declared, c.File, c.Key = c.File, digestOf(server.Canonical()), placeOf(own), append(key, it.Name)
		if it.Activation != installed.Enabled && j.hold(c.id()) == nil {
			c.Key, c.err = nil, errors.New("it is the project's, and the host does not start it unasked")
		}
	}
	return c
}
