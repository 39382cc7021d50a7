package installed

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/document"
	"github.com/waybill-dev/waybill/internal/base/ondisk"
	"github.com/waybill-dev/waybill/internal/base/reason"
	"github.com/waybill-dev/waybill/internal/base/redact"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/formats/compare"
	"github.com/waybill-dev/waybill/internal/host"
	"github.com/waybill-dev/waybill/internal/host/places"
)

// hooks lists what the hosts' own settings run: hooks, and commands such as a status line.
func (f *finder) hooks(scope places.Scope) {
	for _, file := range f.claudeSettingsFiles() {
		if file.scope != scope {
			continue
		}
		for _, it := range f.hooksIn(scope, claude, file.abs, "settings.json") {
			if file.ignored != "" {
				it.Activation, it.ActivationReason = WillNotLoad, "the host ignores the file that declares it"
			} else if f.claudeSetting("disableAllHooks").True() && file.word != "managed" && !strings.HasSuffix(it.Name, "Helper") {
				it.Activation, it.ActivationReason = Disabled, "disableAllHooks is set"
			}
		}
	}
	for _, it := range f.hooksIn(scope, "codex", in(scope, "codex", "hooks.json"), "hooks.json") {
		it.deactivate(compare.Unknown, "the host runs it only once it is trusted")
	}
	f.hooksIn(scope, "gemini", in(scope, "gemini", "settings.json"), "settings.json")
	f.hooksIn(scope, "cursor", in(scope, "cursor", "hooks.json"), "hooks.json")
}

func hookKey(declared string) string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(declared))) }

// hooksIn reads a settings file as its host reads a project's file of the given name.
func (f *finder) hooksIn(scope places.Scope, hostName, abs, name string) (items []*Item) {
	if f.document(scope, hostName, abs) == nil {
		return nil
	}
	data, _ := ondisk.ReadFile(abs)
	at := hostOf(hostName).Project + "/" + name
	packages, _ := host.Discover(f.ctx, oneFile(at, data), []string{hostName})
	add := func(name, key string) *Item {
		it := f.add(scope, hostName, Hook, name, abs)
		it.installer, it.key, it.IntegrityReason = hostName, hookKey(key), "only its declaration is kept here"
		items = append(items, it)
		return it
	}
	for _, pkg := range packages {
		for _, c := range pkg.Components {
			if c.Kind == Hook || c.Kind == "setting" && len(c.Runs) > 0 {
				it := add(c.Name, c.Matcher+c.Declaration.Canonical())
				it.Declaration = hookDeclaration(at, c, f.judgeHook(it, c))
				for _, w := range pkg.Warnings {
					if w.Code == string(reason.MatcherMisses) && w.At == c.Field("matcher").At && it.Activation == Enabled {
						it.ActivationReason = reason.Summary(w.Code) + ": " + w.Detail
					}
				}
			}
		}
		for _, gap := range pkg.Gaps {
			if steps := strings.Split(gap.At.Pointer, "/"); gap.Code == string(reason.UnexpectedShape) && len(steps) > 2 && steps[1] == "hooks" {
				add(steps[2], gap.At.Pointer).deactivate(WillNotLoad, fmt.Sprintf("line %d is not in the form of a hook, so the host passes it over", gap.At.Line))
			}
		}
	}
	return items
}

func oneFile(at string, data []byte) *snapshot.Snapshot {
	return snapshot.Compose(map[string]*snapshot.Entry{at: snapshot.NewFile(at, data)}, nil, snapshot.Limits{})
}

// judgeHook says whether a hook can start, and returns the user's files that it starts.
func (f *finder) judgeHook(it *Item, c *host.Component) (scripts []string) {
	switch c.Loads {
	case evidence.LoadsNo:
		it.deactivate(WillNotLoad, reason.Summary(c.Reason))
	case evidence.LoadsUnknown:
		it.ActivationReason = reason.Summary(c.Reason)
	}
	known := []string{"HOME=" + f.user.Home}
	if project := it.scope.Project; project != "" {
		known = append(known, "CLAUDE_PROJECT_DIR="+project, "GEMINI_PROJECT_DIR="+project, "CURSOR_PROJECT_DIR="+project)
	}
	for _, run := range c.Runs {
		if it.Host == claude && run.Language == "" && bareWindowsPath.MatchString(run.Command) {
			it.deactivate(WillNotLoad, "the shell drops the backslashes of its path; write it with / or in quotes")
		}
		if it.Host == claude && strings.Contains(run.Command+strings.Join(run.Argv, " "), "${CLAUDE_PLUGIN_ROOT}") {
			it.deactivate(WillNotLoad, "it names CLAUDE_PLUGIN_ROOT, which is set only for a plugin's own hooks")
		}
		for _, started := range run.Starts(known...) {
			file := started.Path
			// A relative path in the user's settings may be meant for other projects.
			if !filepath.IsAbs(file) && it.scope.IsUser() {
				continue
			} else if !filepath.IsAbs(file) {
				file = filepath.Join(f.project.Project, file)
			}
			if !started.Optional {
				f.judgeScript(it, file, started.Direct)
			}
			if places.Inside(file, f.user.Home) || places.Inside(file, f.project.Project) {
				scripts = append(scripts, file)
			}
		}
	}
	return scripts
}

var bareWindowsPath = regexp.MustCompile(`^[^'"]*(^|\s)[A-Za-z]:\\[^\\]`)

func (f *finder) judgeScript(it *Item, abs string, direct bool) {
	shown, unix := f.shown(abs), runtime.GOOS != "windows"
	info, err := os.Stat(abs)
	data, _ := ondisk.ReadFile(abs)
	first, _, _ := bytes.Cut(data, []byte("\n"))
	switch {
	case err != nil && (unix || filepath.Ext(abs) != ""):
		it.deactivate(WillNotLoad, "it starts "+shown+", which does not exist")
	case err != nil:
	case direct && unix && info.Mode()&0o111 == 0:
		it.deactivate(WillNotLoad, "it starts "+shown+", which is not executable")
		it.enable = command("chmod", "+x", shown)
	case direct && unix && bytes.HasPrefix(first, []byte("#!")) && bytes.HasSuffix(first, []byte("\r")):
		it.deactivate(WillNotLoad, "the first line of "+shown+" ends in CRLF")
	}
	for dir, cache := abs, filepath.Join(f.claudeFolder(), "cache"); places.Inside(dir, cache) && it.Activation == Enabled; dir = filepath.Dir(dir) {
		if exists(filepath.Join(dir, ".orphaned_at")) {
			it.ActivationReason = "it starts " + shown + ", in a replaced version of a plugin, which the host will delete"
		}
	}
}

// hookDeclaration returns a settings file that holds one hook alone. It is stored, so its secrets
// are left out. The digest of its scripts lets a review see that one of them has changed.
func hookDeclaration(at string, c *host.Component, scripts []string) *snapshot.Snapshot {
	var handler any = redact.Mask(c.Declaration.Scalar())
	if c.Declaration.Is(document.Object) {
		fields := maskedFields(c.Declaration)
		// A number or a flag in quotes would keep the hook from loading.
		for _, field := range c.Declaration.Members() {
			if number, err := strconv.ParseFloat(field.Text, 64); err == nil && field.Is(document.Number) {
				fields[field.Key] = number
			} else if field.Is(document.Bool) {
				fields[field.Key] = field.True()
			}
		}
		for _, script := range scripts {
			data, _ := ondisk.ReadFile(script)
			fields["digest of "+filepath.Base(script)] = fmt.Sprintf("%.6x", sha256.Sum256(data))
		}
		handler = fields
	}
	file := map[string]any{c.Name: handler}
	if c.Kind == Hook {
		if c.Host != "cursor" {
			handler = map[string]any{"matcher": cmp.Or(c.Matcher, "*"), "hooks": []any{handler}}
		}
		file = map[string]any{"hooks": map[string]any{c.Name: []any{handler}}}
	}
	if c.Host == "cursor" {
		file["version"] = 1
	}
	data, _ := json.MarshalIndent(file, "", "  ")
	return oneFile(at, data)
}
