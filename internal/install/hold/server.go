package hold

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/internal/base/document"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/host/settings"
)

// asSubject returns a server as a plugin that holds it alone. Of its variables only the names are kept, as some steer a launcher.
func asSubject(name string, server *document.Node, argv []string) *snapshot.Snapshot {
	env := map[string]string{}
	for _, variable := range cmp.Or(server.Get("env"), server.Get("environment")).Members() {
		env[variable.Key] = "…"
	}
	data, _ := json.MarshalIndent(map[string]any{"mcpServers": map[string]any{name: map[string]any{"command": argv[0], "args": argv[1:], "env": env}}}, "", "  ")
	return snapshot.Compose(map[string]*snapshot.Entry{".mcp.json": snapshot.NewFile(".mcp.json", data)}, nil, snapshot.Limits{})
}

func (c *change) declaration(h *hold) *document.Node { return asNode(c.open(h.File).Get(h.Key...)) }

// ownArguments returns what follows a head in a server's command. They are the user's, who may have changed them since the hold.
func ownArguments(server *document.Node, head []string) (rest []string, hasHead bool) {
	argv := argvOf(server)
	if len(argv) < len(head) || !slices.Equal(argv[:len(head)], head) {
		return nil, false
	}
	return argv[len(head):], true
}

func (c *change) startsCopy(h *hold) bool {
	_, hasHead := ownArguments(c.declaration(h), h.Current.Head)
	return hasHead
}

// pointServer gives a server's command a new head in place of that of a release, or of its launcher if there is none.
func (c *change) pointServer(h *hold, was *release, head []string) {
	server, old := c.declaration(h), h.Launcher
	if was != nil {
		old = was.Head
	}
	rest, hasHead := ownArguments(server, old)
	if !hasHead {
		c.fail(h.File, errors.New("the command of "+h.Name+" changed after the plan was made; run the command again"))
		return
	}
	values := argvFields(server, slices.Concat(head, rest))
	hide, reveal := standIns(rest)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		key := append(slices.Clone(h.Key), name)
		if was == nil {
			h.Written[name] = hide.Replace(c.open(h.File).Text(key...))
		}
		c.write(h.Host, h.File, key, values[name], reveal.Replace(h.Written[name]))
	}
}

// standIns swap some arguments for their numbers and back, as any of them may be a secret that is not to be stored.
func standIns(arguments []string) (hide, reveal *strings.Replacer) {
	var forth, back []string
	for i, argument := range arguments {
		for form, written := range []string{settings.Quote(argument), "'" + argument + "'"} {
			number := fmt.Sprintf("\x00%d.%d\x00", i, form)
			forth, back = append(forth, written, number), append(back, number, written)
		}
	}
	return strings.NewReplacer(forth...), strings.NewReplacer(back...)
}

// override declares a project's server again for this user alone, which Claude Code prefers. nil removes that.
func (c *change) override(h *hold, server *document.Node) {
	c.alter(h.Host, h.File, h.Key, func(f *settings.File) error {
		if server == nil {
			return f.Remove(h.Key)
		}
		return f.Replace(h.Key, json.RawMessage(server.Canonical()), "")
	})
}
