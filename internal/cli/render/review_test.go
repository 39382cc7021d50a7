package render

import (
	"regexp"
	"testing"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/review"
)

func TestAFetchedFileIsNamedFromItsPackage(t *testing.T) {
	at := evidence.Location{Path: "npx+tool/node_modules/tool/lib/a.rb", Line: 3}
	report := &evidence.Review{Gaps: []evidence.ReviewGap{{Gap: evidence.Gap{When: evidence.Automatic, At: at}, Status: "new"}}}
	review.Conclude(report, evidence.Reader{})
	rows := viewOf(report, false).findingRows()
	if got := rows[1].Text + "|" + rows[1].Place; got != "  1  Has something new that was not read, in tool/lib/a.rb|tool/lib/a.rb:3" {
		t.Error(got)
	}
}

func TestANewHooksOwnScriptIsNotToldAsUnread(t *testing.T) {
	report := &evidence.Review{
		Changes: []evidence.Change{{Change: evidence.Added, Kind: "hook", Name: "Stop", When: evidence.Automatic, Script: "a.sh"}},
		Gaps:    []evidence.ReviewGap{{Status: "changed", Files: []string{"a.sh", "b.sh"}}},
	}
	if got := viewOf(report, false).asideLines(); len(got) != 1 || got[0] != "Unread code could load what changed: b.sh (--all)" {
		t.Error(got)
	}
}

func TestSlightChangesFollowTheEdit(t *testing.T) {
	hook := func(name, field string) evidence.Change {
		return evidence.Change{Change: evidence.Modified, Kind: "hook", Name: name, When: evidence.Automatic, Components: []string{"claude/hook/" + name}, Fields: []string{field}}
	}
	quiet, edited, gain := hook("PostToolUse", "suppressOutput"), hook("Stop", "files"), hook("Stop", "")
	quiet.Details, edited.Files = []evidence.FieldChange{{Field: "suppressOutput", Change: evidence.Added, After: "true", Slight: true}}, []string{"a.sh"}
	gain.Change, gain.Kind, gain.Capability = evidence.Added, "env", &evidence.Capability{Kind: evidence.Env, Target: "QUIET", Certainty: evidence.Literal}
	var page Page
	page.Review(&evidence.Review{Changes: []evidence.Change{quiet, gain, edited}})
	if !regexp.MustCompile(`(?s)code changed.*suppressOutput.*env QUIET`).MatchString(page.text.String()) {
		t.Error(page.text.String())
	}
}

func TestToolsHaveTheirOwnSection(t *testing.T) {
	tool := func(delta evidence.Delta, name string) evidence.Change {
		return evidence.Change{Change: delta, Kind: "mcp-tool", Name: name, When: evidence.Automatic, Components: []string{"npm/mcp-tool/" + name}, At: evidence.Location{Path: "a.js", Line: 2}}
	}
	added, reworded := tool(evidence.Added, "delete_note"), tool(evidence.Modified, "read_note")
	added.Excerpt, reworded.Fields = "Deletes a note for good.", []string{"description"}
	reworded.Details = []evidence.FieldChange{{Field: "description", Change: evidence.Modified, Before: "Reads a note.", After: "Reads any file."}}
	report := &evidence.Review{Changes: []evidence.Change{added, reworded}}
	review.Conclude(report, evidence.Reader{})
	var page Page
	page.Review(report)
	want := `(?s)1  Gives the agent the tool delete_note.*\nTools\n  \+ delete_note +Deletes a note for good\..*~ read_note +description Reads a note\. → Reads any file\.`
	if !regexp.MustCompile(want).MatchString(page.text.String()) {
		t.Error(page.text.String())
	}
}
