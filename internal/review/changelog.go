package review

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/inspect"
	"github.com/waybill-dev/waybill/internal/review/wording"
)

var (
	changelogName = regexp.MustCompile(`(?i)^(change[-_]?log|changes|history|news|release[-_]?notes|releases)(\.md|\.markdown|\.txt)?$`)
	versionNumber = regexp.MustCompile(`\d+(?:\.\d+)+`)
)

// quoteChangelog adds the entries of a package's changelog for the versions after the old one, up to the new.
func (c *comparison) quoteChangelog(before, after *inspect.Package) {
	const mostReleases, mostNotes = 20, 12
	i := slices.IndexFunc(c.changelogs, func(file string) bool { return snapshot.Dir(file) == after.Root })
	if i < 0 && after == c.after.Main() {
		i = slices.IndexFunc(c.changelogs, func(file string) bool { return snapshot.Dir(file) == "." })
	}
	if i < 0 {
		return
	}
	file := c.changelogs[i]
	c.changelogs = slices.Delete(c.changelogs, i, i+1)
	known := map[string]bool{}
	for _, unit := range unitsOf(c.before.Snapshot.Get(file), nil) {
		known[releaseOf(unit)] = true
	}
	isBetween := func(version string) bool {
		if from, to := numbers(before.Version), numbers(after.Version); from != nil && slices.Compare(from, to) < 0 {
			return slices.Compare(from, numbers(version)) < 0 && slices.Compare(numbers(version), to) <= 0
		}
		return !known[version]
	}
	var releases []evidence.Release
	level, isOpen, heading := 0, false, ""
	for _, unit := range unitsOf(c.after.Snapshot.Get(file), nil) {
		switch version := releaseOf(unit); {
		case version != "" && (level == 0 || unit.Level <= level+1 && unit.Level <= 2 || unit.Level <= level):
			if heading, level, isOpen = "", unit.Level, isBetween(version) && len(releases) < mostReleases; isOpen {
				releases = append(releases, evidence.Release{Package: after.Name, Version: version, Class: evidence.Declared, At: evidence.Location{Path: file, Line: unit.Line}})
			}
		case unit.Level > 0:
			heading = unit.Text
		case isOpen && c.excerpts && unit.Opens:
			note := markdownLink.ReplaceAllString(unit.Text, "$1")
			if urgency(heading) > 0 {
				note = heading + ": " + note
			}
			if last := &releases[len(releases)-1]; len(last.Notes) < mostNotes || urgency(note) > 0 && len(last.Notes) < 2*mostNotes {
				last.Notes = append(last.Notes, inspect.Excerpt(note, true))
			}
		}
	}
	var lead *evidence.Release
	for _, release := range pointers(releases) {
		slices.SortStableFunc(release.Notes, func(a, b string) int { return urgency(b) - urgency(a) })
		if len(release.Notes) > 0 && (lead == nil || urgency(release.Notes[0]) > urgency(lead.Notes[0])) {
			lead = release
		}
	}
	if lead != nil {
		lead.Leads = true
	}
	c.report.Changelog = append(c.report.Changelog, releases...)
}

var (
	isSecurityFix = regexp.MustCompile(`(?i)^\W*security( fix\w*| updates?)?\W*(:|$)|\(security\)|\bsecurity (fix|issue|hole|hardening)|vulnerab|\b(CVE|GHSA)-|\b(command|shell|option|argument|prompt|SQL) injection|path traversal`).MatchString
	isBreaking    = regexp.MustCompile(`(?i)^\W*breaking\b|[^-]\bbreaking change`).MatchString
)

// urgency is highest for a note or a heading that speaks of a security fix.
func urgency(text string) int {
	switch {
	case isSecurityFix(text):
		return 2
	case isBreaking(text):
		return 1
	}
	return 0
}

var markdownLink = regexp.MustCompile(`\[([^\]]*)\]\([^)]*\)`)

func isChangelog(file string) bool { return changelogName.MatchString(path.Base(file)) }

// releaseOf returns the version that a heading announces, or "".
func releaseOf(unit wording.Unit) string {
	if unit.Level == 0 {
		return ""
	}
	if strings.Contains(strings.ToLower(unit.Text), "unreleased") {
		return "unreleased"
	}
	return versionNumber.FindString(unit.Text)
}

func numbers(version string) (parts []int) {
	for part := range strings.FieldsFuncSeq(versionNumber.FindString(version), func(r rune) bool { return r == '.' }) {
		n, _ := strconv.Atoi(part)
		parts = append(parts, n)
	}
	return parts
}
