package render

import (
	"cmp"
	"crypto/sha256"
	_ "embed" // the page's template, style and script
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/redact"
	"github.com/waybill-dev/waybill/internal/host"
)

var (
	//go:embed page.html
	pageTemplate string
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

const (
	// mostFolded bounds the folded findings of a section, mostFacts those behind a lead, and mostLinked the files that a finding links to.
	mostFolded, mostFacts, mostLinked = 300, 12, 12
)

// choice is one option of a filter.
type choice struct{ ID, Label string }

// htmlItem is a finding with its address on the page.
type htmlItem struct {
	Finding
	ID string
	// Brief leaves out its chain.
	Brief bool
}

type htmlSection struct {
	ID, Title     string
	Shown, Folded []htmlItem
	LeftOut       int
}

func anchor(prefix string, parts ...any) string {
	return fmt.Sprintf("%s-%.5x", prefix, sha256.Sum256(fmt.Append(nil, parts...)))
}

func htmlSections(s *Summary) (sections []htmlSection) {
	taken := map[string]int{}
	for _, findings := range s.Sections() {
		section := htmlSection{ID: anchor("s", findings[0].Section), Title: findings[0].Section}
		for _, f := range findings {
			// An address holds no position, so that it stays the same when other findings come and go.
			item := htmlItem{Finding: f, ID: anchor("i", f.Section, f.Package, f.Rule, f.Mark, f.Name, f.At.Path)}
			if taken[item.ID]++; taken[item.ID] > 1 {
				item.ID += fmt.Sprint("-", taken[item.ID])
			}
			switch item.Brief = f.isFolded(); {
			case !item.Brief:
				section.Shown = append(section.Shown, item)
			case len(section.Folded) < mostFolded:
				section.Folded = append(section.Folded, item)
			default:
				section.LeftOut++
			}
		}
		sections = append(sections, section)
	}
	return sections
}

// HTML writes a summary as one page that makes no request. Its content policy allows its own style and script, and nothing else.
// The script filters and follows keys; the page reads whole without it.
func HTML(w io.Writer, s *Summary, now time.Time) error {
	var hosts, ranks, packages, classes []string
	for _, f := range s.Findings {
		hosts, classes = append(hosts, f.Hosts...), append(classes, string(f.Class))
		ranks, packages = append(ranks, string(f.When)), append(packages, f.Package)
	}
	present := func(all, found []string) []string {
		return filtered(all, func(name string) bool { return name != "" && slices.Contains(found, name) })
	}
	hosts = present(agents(host.Names()), hosts)
	ranks = present(mapped(evidence.Ranks(), func(w evidence.When) string { return string(w) }), append(ranks, mapped(s.Files, func(f evidence.FileChange) string { return string(f.When) })...))
	packages = slices.Sorted(slices.Values(nonEmpty(union(nil, packages)...)))
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	sections, places := htmlSections(s), newPlaces(s.Files)
	firstOf := map[string]string{}
	for _, section := range sections {
		for _, item := range section.Shown {
			firstOf[item.Package] = cmp.Or(firstOf[item.Package], item.ID)
		}
	}
	page, err := template.New("page").Funcs(template.FuncMap{
		"text": redact.Plain, "hosts": HostTitles, "mark": DeltaMark, "note": FileNote, "short": shortID, "count": Count, "plus": plus,
		"word": func(mark string) string {
			return cmp.Or(markWords[mark], map[string]string{"?": "unknown", "!": "problem"}[mark])
		},
		// What a flag unfolds in a terminal is on the page already.
		"remark":     func(text string) string { return redact.Plain(withoutFlags.Replace(text)) },
		"components": func(ids []string) string { return ComponentList(ids, 60) },
		"who":        func(l Lead) string { return who(l.Finding, 60) },
		"filters":    func(when evidence.When, of []string) string { return filterClasses(when, present(hosts, of)) },
		"owner":      func(name string) string { return map[bool]string{true: name}[len(packages) > 1] },
		"first":      func(name string) string { return cmp.Or(firstOf[name], "details") },
		"facts": func(l Lead) []htmlItem {
			return mapped(l.Facts[:min(len(l.Facts), mostFacts)], func(f Finding) htmlItem { return htmlItem{Finding: f, ID: fmt.Sprint("finding-", l.Number)} })
		},
		"few":   func(names []string) []string { return names[:min(len(names), mostLinked)] },
		"rest":  func(all, shown int) int { return max(all-shown, 0) },
		"steps": places.steps, "place": places.link, "file": places.linkFile, "cards": places.cards, "edit": editParts,
	}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	return page.Execute(w, object{
		"S": s, "Time": now.UTC().Format("2006-01-02 15:04 UTC"), "Sections": sections, "Style": template.CSS(pageStyle), "Script": template.JS(pageScript),
		"Policy": "default-src 'none'; base-uri 'none'; form-action 'none'; style-src " + hash(pageStyle) + "; script-src " + hash(pageScript),
		"Leads":  s.Leads[:min(len(s.Leads), mostFindings)], "Further": s.Leads[min(len(s.Leads), mostFindings):], "Packages": packages,
		"Hosts": mapped(hosts, func(name string) choice { return choice{name, host.Title(name)} }),
		"Ranks": mapped(ranks, func(name string) choice { return choice{name, RankTitle(evidence.When(name))} }),
		"Classes": mapped(present([]string{"declared", "resolved", "decided", "observed", "tested", "attested"}, classes),
			func(name string) choice { return choice{name, classMeanings[name]} }),
	})
}

var withoutFlags = strings.NewReplacer(" (--all)", "", "; --all)", ")", "shown (--patch)", "shown here", " (--patch)", " in the diff")

var classMeanings = map[string]string{
	"declared": "the package says so", "resolved": "derived by reading", "decided": "chosen by a person or a policy",
	"observed": "seen to happen", "tested": "shown by a named suite", "attested": "signed",
}

// filterClasses tags an item for the filters. One that belongs to no host or rank stays in view under each.
func filterClasses(when evidence.When, hosts []string) string {
	classes := append(mapped(hosts, func(name string) string { return "host-" + name }), "rank-"+string(cmp.Or(when, "any")))
	if len(hosts) == 0 {
		classes = append(classes, "host-any")
	}
	return "item " + strings.Join(classes, " ")
}

// editPart is a stretch of a sentence: shared if Same is set, and else what was there and what is.
type editPart struct{ Same, Before, After string }

func editParts(e placedEdit) []editPart {
	if e.Change != evidence.Modified || e.After == "" {
		return []editPart{{Same: e.String()}}
	}
	return mapped(wordDiff(e.Before, e.After, map[bool]*regexp.Regexp{true: wordParts, false: wholeWords}[e.IsCode]), func(s stretch) editPart {
		if s.same {
			return editPart{Same: s.after}
		}
		return editPart{Before: s.before, After: s.after}
	})
}
