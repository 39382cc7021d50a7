package hold

import (
	"strings"
	"testing"
	"time"
)

func TestALaunchEndsWhereThePackagesOwnArgumentsBegin(t *testing.T) {
	for command, want := range map[string]string{
		"npx -y tool@1 -y --package other":          "npx -y tool@1 | tool@1 | ",
		"cmd /c npx.cmd -p @a/b -- c d":             "cmd /c npx.cmd -p @a/b -- c | @a/b | c",
		"/opt/bin/pnpm dlx tool a":                  "/opt/bin/pnpm dlx tool | tool | ",
		"uvx --from a==1 -w b -p 3.12 c --python d": "uvx --from a==1 -w b -p 3.12 c | uvx a==1 --with b --python 3.12 | ",
		"npx --registry=https://example.com tool":   "",
		"npx -p a -p b c":                           "",
		"npx -c tool":                               "",
		"npx -p":                                    "",
		"uvx --index https://example.com tool":      "",
		"op run -- npx tool":                        "",
	} {
		got := ""
		if l, err := parseLaunch(strings.Fields(command)); err == nil {
			got = strings.Join(l.head, " ") + " | " + l.spec + " | " + l.command
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}
}

func TestACopyIsInUseByAnAgentThatWasRunningWhenItWasRetired(t *testing.T) {
	retired := time.Now().Add(-time.Hour)
	for command, want := range map[string][2]bool{
		"claude --resume": {true, false},
		"/home/a/.local/share/claude/versions/2.1.358":          {true, false},
		"node /usr/lib/node_modules/@openai/codex/bin/codex.js": {true, false},
		"node /held/copy/server.js":                             {true, true},
		"vim /home/a/.claude/settings.json":                     {false, false},
		"/home/a/code/server":                                   {false, false},
	} {
		for i, started := range []time.Time{retired.Add(-time.Hour), time.Now()} {
			if got := (process{strings.Fields(command), started}).uses("/held/copy", retired); got != want[i] {
				t.Errorf("%s, started %v after: %v", command, started.Sub(retired).Round(time.Hour), got)
			}
		}
	}
}
