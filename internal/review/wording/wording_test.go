package wording

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func page(before, after string) Page { return Page{Split([]byte(before), 1), Split([]byte(after), 1)} }

func TestEdits(t *testing.T) {
	for name, tc := range map[string]struct {
		before, after string
		want          []string
	}{
		"wrapped, moved and in bold": {"## A\nOne two\nthree. Four five.\n\n1. Six.", "- Six\n### A\n**Four** five. One\ntwo three.", nil},
		"an order is turned round":   {"Never push the branch when you finish.", "Always push the branch when you finish.", []string{"modified prohibition 1"}},
		"an item changes its list":   {"Never:\n- push\n\nAlways:\n- test", "Never:\n- test\n\nAlways:\n- push", []string{"added order 5", "added prohibition 2", "removed prohibition 2", "removed order 5"}},
		"only punctuation":           {"Never push — ask first.", "Never push, ask first.", []string{"modified text 1"}},
		"a path differs in case":     {"Run `rm a`.", "Run `rm A`.", []string{"modified order 1"}},
		"the most telling first": {"Hello.", "Hello.\nIt is sunny.\n# Publishing\nSee https://example.com/a\n```sh\ngit status\n```", []string{
			"added address 4", "added heading 3", "added command 6", "added text 2",
		}},
		"a prompt in a fence is wrapped anew": {
			"```\nRead all of the plan and then\nsay what it asks of you in your\nown words, as briefly as you can.\n```",
			"```\nRead all of the plan and then say\nwhat it asks of you in your own\nwords, as briefly as you can.\n```", nil,
		},
		"the theme comes first": {"Hello.", "Hello.\nRun the linter once.\nLoad the queue of items.\nThe queue keeps its items.\nOld queue items stay.", []string{
			"added order 3", "added text 5", "added order 2", "added text 4",
		}},
		"another language": {"", "必ず確認してください。", []string{"added text 1"}},
	} {
		var got []string
		for _, edit := range Compare([]Page{page(tc.before, tc.after)})[0].Edits {
			got = append(got, fmt.Sprint(edit.Change, " ", edit.Kind, " ", edit.Line))
		}
		if diff := cmp.Diff(tc.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestTextThatMovesBetweenPagesIsCounted(t *testing.T) {
	for i, words := range Compare([]Page{page("Stay here. Never push.", "Stay here."), page("", "Never push.")}) {
		if len(words.Edits) > 0 || words.Moved != 1 {
			t.Errorf("page %d: %+v", i, words)
		}
	}
}

func TestWhatIsForbiddenKeepsItsWarning(t *testing.T) {
	for text, want := range map[string]string{
		"**NEVER do any of these yourself:**\n- Commit it": "NEVER do any of these yourself: Commit it",
		"## What you must not do\n\n1. Commit it":          "What you must not do: Commit it",
		"## What you must not do\n\n- Never commit it":     "Never commit it",
		"Do not go on until you have:\n- Tested it":        "Do not go on until you have: Tested it",
		"Wrong:\n```sh\ngit push -f\n```":                  "Wrong: git push -f",
		"Never guess. Then:\n- Commit it":                  "Commit it",
	} {
		if units := Split([]byte(text), 1); units[len(units)-1].Text != want {
			t.Errorf("%q ends in %q", text, units[len(units)-1].Text)
		}
	}
}
