// Package holding tests holds against real hosts. Each script gets a jail of its own, and the servers that it needs on that jail's loopback.
package holding

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/waybill-dev/waybill/internal/base/testkit"
	"github.com/waybill-dev/waybill/internal/cli"
	"github.com/waybill-dev/waybill/internal/probe/standin"
)

const scriptVariable = "WAYBILL_JAILED_SCRIPT"

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"waybill": func() { os.Exit(cli.Main()) }})
}

func TestRealHosts(t *testing.T) {
	if script := os.Getenv(scriptVariable); script != "" {
		testscript.Run(t, testscript.Params{
			Files: []string{script}, RequireExplicitExec: true, Setup: setUp,
			Cmds: map[string]func(*testscript.TestScript, bool, []string){"publish": publish, "runs": runs, "kills": kills},
		})
		return
	}
	codex, claude := testkit.NPMInstall(t, "@openai/codex@0.177.3"), testkit.Claude(t)
	self, err := os.Executable()
	testkit.Must(t, err)
	jail := testkit.Jail{ReadOnly: []string{testkit.CacheDir(), testkit.Checkout(), self}, Path: []string{filepath.Dir(claude), filepath.Join(codex, "node_modules", ".bin")}}
	for _, program := range []string{testkit.Node(t, 22), testkit.Python(t, 10), testkit.Tool(t, "uv"), testkit.Tool(t, "git")} {
		real, err := filepath.EvalSymlinks(program)
		testkit.Must(t, err)
		jail.Path, jail.ReadOnly = append(jail.Path, filepath.Dir(real)), append(jail.ReadOnly, filepath.Dir(filepath.Dir(real)))
	}
	scripts, _ := filepath.Glob(filepath.Join(testkit.Checkout(), "cmd/waybill/holding/testdata/*.txtar"))
	for _, script := range scripts {
		t.Run(strings.TrimSuffix(filepath.Base(script), ".txtar"), func(t *testing.T) {
			t.Parallel()
			jail := jail
			jail.Home = t.TempDir()
			jail.Env = []string{scriptVariable + "=" + script, "TMPDIR=" + jail.Home}
			out, err := jail.Command(t, self, "-test.run=^TestRealHosts$", "-test.timeout=15m", "-test.v", fmt.Sprint("-start-hosts=", *startHosts)).CombinedOutput()
			if err != nil || !strings.Contains(string(out), "--- PASS: TestRealHosts/") {
				t.Fatalf("%v\n%s", err, out)
			}
			for line := range strings.Lines(string(out)) {
				if strings.Contains(line, " kills of ") || strings.HasPrefix(strings.TrimSpace(line), "# ") {
					t.Log(strings.TrimSpace(line))
				}
			}
		})
	}
}

const codexAnswer = `event: response.completed
data: {"type":"response.completed","response":{"id":"1"}}

`

// setUp serves the folders "git", "registry" and "index", and a model that adds what it is asked to the file "asked".
func setUp(env *testscript.Env) error {
	serve := func(handler http.Handler) string {
		server := httptest.NewServer(handler)
		env.Defer(server.Close)
		return server.URL
	}
	in := func(name string) string { return filepath.Join(env.WorkDir, name) }
	git := serve(&cgi.Handler{Path: "/usr/bin/env", Args: []string{"git", "http-backend"}, InheritEnv: []string{"PATH"}, Env: []string{"GIT_PROJECT_ROOT=" + in("git"), "GIT_HTTP_EXPORT_ALL=1"}})
	model := serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if asked, err := os.OpenFile(in("asked"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644); err == nil {
			_, _ = asked.Write(body)
			asked.Close()
		}
		script := &standin.Script{}
		if strings.HasSuffix(r.URL.Path, "/responses") {
			script.Turns = []standin.Turn{{Body: codexAnswer, ContentType: "text/event-stream"}}
		}
		if r.Method == http.MethodPost {
			awaitLog(in("log"), in("awaited"))
		}
		script.Answer(w, standin.Request{Request: r, Body: body})
	}))
	env.Vars = slices.Concat(env.Vars, testkit.GitEnv(), []string{
		"HOME=" + in("home"), "GIT=" + git, "MODEL=" + model, "ANTHROPIC_BASE_URL=" + model, "ANTHROPIC_API_KEY=not-a-key", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"npm_config_registry=" + serve(testkit.FolderRegistry(in("registry"))), "npm_config_audit=false", "npm_config_update_notifier=false",
		"UV_DEFAULT_INDEX=" + serve(testkit.WheelIndex(in("index"))), "UV_PYTHON_DOWNLOADS=never",
	})
	return os.CopyFS(in("home"), fstest.MapFS{
		".gitconfig":         {Data: fmt.Appendf(nil, "[url \"%s/claude-plugins-official.git\"]\ninsteadOf = https://github.com/anthropics/claude-plugins-official.git\n", git)},
		".codex/config.toml": {Data: fmt.Appendf(nil, "model_provider = \"standin\" # mine\nanalytics.enabled = false\n\n[model_providers.standin]\nname = \"standin\"\nwire_api = \"responses\"\nbase_url = %q\n", model)},
	})
}
