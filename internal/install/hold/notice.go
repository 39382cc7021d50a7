package hold

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/internal/base/atomicfile"
	"github.com/waybill-dev/waybill/internal/base/redact"
	"github.com/waybill-dev/waybill/internal/host/settings"
	"github.com/waybill-dev/waybill/internal/install"
	"github.com/waybill-dev/waybill/internal/install/installed"
)

const noticeFile = "notice.json"

var noticeKey = []string{"hooks", "SessionStart"}

// writeNotice leaves ready what the hook prints. Hosts show a systemMessage to the user, and keep it from the model.
func writeNotice(lost, waiting []string) error {
	listed := func(names []string) string {
		return install.Listed(slices.Compact(slices.Sorted(slices.Values(names))), 4)
	}
	var parts []string
	if len(lost) > 0 {
		parts = append(parts, "the hold on "+listed(lost)+" no longer stands")
	}
	if len(waiting) > 0 {
		parts = append(parts, map[bool]string{true: "an update is", false: "updates are"}[len(waiting) == 1]+" waiting for "+listed(waiting))
	}
	file, err := statePath(noticeFile)
	if err != nil {
		return err
	} else if len(parts) == 0 {
		if err := os.Remove(file); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	data, _ := json.Marshal(map[string]string{"systemMessage": redact.Plain("waybill: " + strings.Join(parts, "; ") + `. Run "waybill review".`)})
	return atomicfile.Write(file, append(data, '\n'), 0o600)
}

// noticeCommand does not start waybill, so it takes no time and outlives it.
func noticeCommand() string {
	file, _ := statePath(noticeFile)
	return "cat '" + strings.ReplaceAll(filepath.ToSlash(file), "'", `'\''`) + "' 2>/dev/null || true"
}

func noticeHook(command string) any {
	return map[string]any{"matcher": "startup", "hooks": []any{map[string]any{"type": "command", "command": command, "timeout": 5}}}
}

// addNotice gives a host the hook, once: a user who removes it does not get it back.
func (c *change) addNotice(at site) {
	file := at.Folder + place(map[string]string{claude: "/settings.json", codex: "/hooks.json"}[at.Host])
	if _, has := c.Noticed[file]; has || file == at.Folder {
		return
	}
	c.Noticed[file] = noticeCommand()
	c.alter(at.Host, file, noticeKey, func(f *settings.File) error {
		// Settings that are shared between machines may have it already.
		return errors.Join(dropNotice(f, noticeCommand()), f.Append(noticeKey, noticeHook(noticeCommand())))
	})
}

// dropNotice removes the hook, also from a group to which the user has since added hooks of their own.
func dropNotice(f *settings.File, command string) error {
	if err := f.Drop(noticeKey, noticeHook(command)); err != nil || f.Get(noticeKey...) == nil {
		return err
	}
	isOwn := func(hook any) bool { return asNode(hook).Get("command").Str() == command }
	groups := settings.Plain(f.Get(noticeKey...))
	list, _ := groups.([]any)
	for _, item := range list {
		group, _ := item.(map[string]any)
		if hooks, isList := group["hooks"].([]any); isList {
			group["hooks"] = slices.DeleteFunc(hooks, isOwn)
		}
	}
	return f.Replace(noticeKey, groups, "")
}

// settleNotices removes the hook from each host for which nothing is held.
func (c *change) settleNotices() {
	for file, command := range c.Noticed {
		if !slices.ContainsFunc(c.Holds, func(h *hold) bool { return h.Folder.abs() == filepath.Dir(file.abs()) }) {
			host := map[bool]string{true: codex, false: claude}[strings.HasSuffix(string(file), "/hooks.json")]
			c.alter(host, file, noticeKey, func(f *settings.File) error { return dropNotice(f, command) })
			delete(c.Noticed, file)
		}
	}
}

// isNotice reports whether an item is that hook exactly, which is no news to the user who approved it.
func (hs *Holds) isNotice(it *installed.Item) bool {
	return len(hs.Noticed) > 0 && it.IsHook("startup", asNode(noticeHook(noticeCommand())).Get("hooks").Items()[0])
}
