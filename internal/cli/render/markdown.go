package render

import (
	"fmt"
	"io"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/redact"
)

const (
	// markdownBytes keeps a comment under GitHub's limit of 65,536 characters.
	markdownBytes = 60_000
	// inView is how many findings of each section, and of all, stand above the fold.
	inViewOfSection, inView = 6, 14
)

// Markdown writes a comment for a pull request: the verdict, the few findings that matter, and the rest folded.
// A subject's text appears only as code, where it can neither link, mention anyone nor hide anything.
func Markdown(w io.Writer, s *Summary) error {
	var out strings.Builder
	fmt.Fprintf(&out, "<!-- waybill -->\n### waybill %s: %s\n\n**%s.**\n", s.Kind, code(s.Title), s.Verdict)
	many := len(grouped(filtered(s.Findings, func(f Finding) bool { return f.Package != "" }), func(f Finding) string { return f.Package })) > 1
	out.WriteString(markdownOpening(s, many))
	room := inView
	if len(s.Index) > 0 {
		room = inViewOfSection
	}
	folded := 0
	for _, section := range s.Sections() {
		shown := filtered(section, func(f Finding) bool { return !f.isFolded() })
		// What holds the gate comes before what has been approved.
		shown = append(filtered(shown, func(f Finding) bool { return !f.Approved }), filtered(shown, func(f Finding) bool { return f.Approved })...)
		shown = shown[:min(len(shown), inViewOfSection, max(room, 1))]
		if room, folded = room-len(shown), folded+len(section)-len(shown); len(shown) == 0 {
			continue
		}
		fmt.Fprintf(&out, "\n**%s**", section[0].Section)
		if len(shown) < len(section) {
			fmt.Fprintf(&out, " (%d of %s)", len(shown), Number(len(section)))
		}
		out.WriteString("\n" + strings.Join(mapped(shown, func(f Finding) string { return markdownItem(f, many) }), ""))
	}
	out.WriteString(markdownChangelog(s.Changelog))
	if s.Gate != nil && len(s.Gate.Denials) > 0 {
		out.WriteString("\n" + deniedHint + "\n")
	} else if canApprove(s.Gate) {
		fmt.Fprintf(&out, "\nOnce you have read them, run %s. A committed approval counts if a signer signed it, or if the base sets `codeowners`.\n", code(s.approveHint()))
	}
	digests := mapped(s.Subjects, func(subject evidence.Subject) string { return code(ShortDigest(subject.Digest)) })
	footer := fmt.Sprintf("\n<sub>%s · %s · waybill %s</sub>\n", strings.Join(s.Footer, " · "), strings.Join(digests, " → "), s.Tool.Version)

	var parts []string
	if folded > 0 {
		for _, section := range s.Sections() {
			parts = append(parts, "\n**"+section[0].Section+"**\n")
			parts = append(parts, mapped(section, func(f Finding) string { return markdownItem(f, many) })...)
		}
	}
	for _, file := range patched(s.Files) {
		lines := mapped(strings.Split(strings.TrimSuffix(file.Patch, "\n"), "\n"), func(line string) string { return redact.Plain(strings.ReplaceAll(line, "\t", "    ")) })
		text := strings.Join(lines, "\n")
		fence := "``" + backticksFor(text)
		parts = append(parts, fmt.Sprintf("\n%s\n%sdiff\n%s\n%s\n", code(file.Path), fence, text, fence))
	}
	if len(parts) > 0 {
		out.WriteString("\n<details><summary>Everything</summary>\n")
		for i, part := range parts {
			if out.Len()+len(part)+len(footer)+200 > markdownBytes {
				fmt.Fprintf(&out, "\n%s more did not fit; `--format html` has everything.\n", Number(len(parts)-i))
				break
			}
			out.WriteString(part)
		}
		out.WriteString("\n</details>\n")
	}
	_, err := io.WriteString(w, out.String()+footer)
	return err
}

// markdownOpening writes the table of many packages, and the findings in the report's order.
func markdownOpening(s *Summary, withPackage bool) (text string) {
	if s.Headline != "" {
		text = "\n> " + headlineTitle + " " + code(s.Headline) + "\n"
	}
	for i, row := range s.Index[:min(len(s.Index), inView)] {
		if i == 0 {
			text += "\n**By package**\n"
		}
		text += "- " + strings.Join(nonEmpty(code(row.Name)+":", code(row.Versions), code(row.Gist)), " ") + plus(row.More) + "\n"
	}
	if len(s.Index) > inView {
		text += fmt.Sprintf("- and %d more; `--format html` has them\n", len(s.Index)-inView)
	}
	for _, lead := range s.Leads[:min(len(s.Leads), mostFindings)] {
		if lead.Number == 1 {
			text += "\n**" + findingsTitle + "**\n"
		}
		owner := map[bool]string{true: code(lead.Package) + ": "}[withPackage && lead.Package != ""]
		text += fmt.Sprintf("%d. %s%s %s<br>%s\n", lead.Number, owner, lead.Says, code(some(lead.Targets, 100)), strings.Join(nonEmpty(code(who(lead.Finding, 40)), code(fromPackage(lead.At))), " at ")+
			strings.Join(mapped(lead.Lines, func(text string) string { return "<br>" + code(text) }), ""))
	}
	if len(s.Leads) > mostFindings {
		text += fmt.Sprintf("\n%s; `--format html` has them.\n", Count(len(s.Leads)-mostFindings, "more finding"))
	}
	return text
}

func markdownChangelog(releases []evidence.Release) (text string) {
	releases = filtered(releases, func(r evidence.Release) bool { return len(r.Notes) > 0 })
	for i, release := range releases[:min(len(releases), mostFindings)] {
		if i == 0 {
			text = "\n**" + changelogTitle + "**\n"
		}
		text += "> " + code(release.Version) + " " + strings.Join(mapped(release.Notes[:min(len(release.Notes), max(mostFindings/len(releases), 1))], code), "<br>") + "<br>\n"
	}
	return text
}

var markWords = map[string]string{"+": "added", "-": "removed", "~": "changed"}

func markdownItem(f Finding, withPackage bool) string {
	words := []string{"-"}
	if withPackage && f.Package != "" {
		words = append(words, code(f.Package)+":")
	}
	if f.Mark == "+" {
		words = append(words, "**added**")
	} else if markWords[f.Mark] != "" {
		words = append(words, markWords[f.Mark])
	}
	if strings.HasPrefix(f.Rule, "component/") || strings.HasPrefix(f.Rule, "capability/") && !f.isSentence {
		words = append(words, code(f.Kind+" "+f.Name))
	} else {
		words = append(words, strings.TrimSpace(f.Lead()+" "+code(f.Name)))
	}
	if f.At.Path != "" {
		words = append(words, "at", code(f.At.String()))
	}
	if len(f.Via) > 0 && len(f.Components) > 0 {
		words = append(words, "from", code(ComponentList(f.Components, 40)))
	}
	if f.Approved {
		words = append(words, "(approved)")
	}
	text := strings.Join(words, " ")
	if detail := strings.Join(f.notesAndFiles(), "; "); detail != "" {
		text += "<br>" + code(detail)
	} else if f.Excerpt != "" && len(f.Via) == 0 {
		text += "<br>" + code(f.Excerpt)
	}
	const mostInView = 3
	text += markdownEdits(f.Edits[:min(len(f.Edits), mostInView)])
	for _, script := range f.Scripts {
		text += "<br>" + strings.Join(nonEmpty(code(script.Path), code(script.Note)), ": ") + markdownEdits(script.Edits)
	}
	return text + "\n"
}

func markdownEdits(edits []placedEdit) (text string) {
	for _, edit := range edits {
		text += "<br>" + code(DeltaMark(edit.Change)+" "+edit.String())
	}
	return text
}

// code makes a code span that its text cannot end.
func code(text string) string {
	if text = strings.TrimSpace(clipWords(redact.Plain(text), 200)); text == "" {
		return ""
	}
	fence := backticksFor(text)
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}

// backticksFor returns a run of backticks that is longer than any in a text.
func backticksFor(text string) string {
	longest, run := 0, 0
	for i := range len(text) {
		if run++; text[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return strings.Repeat("`", longest+1)
}
