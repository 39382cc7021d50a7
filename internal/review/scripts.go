package review

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/redact"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/code"
	"github.com/waybill-dev/waybill/internal/host"
	"github.com/waybill-dev/waybill/internal/inspect"
	"github.com/waybill-dev/waybill/internal/review/logic"
)

// mostScriptBytes bounds the scripts whose lines one review weighs. Those of the highest rank come first.
const mostScriptBytes = 4 << 20

// largestQuoted bounds a script that is scanned for one line of a finding.
const largestQuoted = 256 << 10

func sizeOf(e *snapshot.Entry) int64 {
	if e == nil {
		return 0
	}
	return e.Size
}

// hasShortLines reports whether a generated file is a bundle of the package's own that was not minified.
func hasShortLines(e *snapshot.Entry) bool {
	data, _ := text(e)
	return code.IsCode(e) && !isGeneratedName(path.Base(e.Path)) && !host.InDependencies(e.Path) && len(data) < 60*lineTotal(data)
}

// scriptText returns a file's text, without the secrets that only its declarations give away, and without keys, which span lines.
func (c *comparison) scriptText(e *snapshot.Entry) string {
	if e == nil {
		return ""
	}
	whole := redact.MaskKnown(string(unixText(e)), c.secrets[e.Path])
	if strings.Contains(whole, "PRIVATE KEY-----") {
		return redact.Mask(whole)
	}
	return whole
}

// compareLogic says of each changed script, and of the data that scripts read, which functions and lines changed.
func (c *comparison) compareLogic() {
	// A declaration is compared by meaning, so its lines say something only where that found no change.
	explained := map[string]bool{}
	for _, change := range c.report.Changes {
		explained[change.At.Path] = true
		for _, file := range change.Files {
			explained[file] = true
		}
	}
	files := slices.DeleteFunc(pointers(c.report.Files), func(f *evidence.FileChange) bool {
		e := c.after.Snapshot.Get(f.Path)
		if f.Lines == nil || f.VersionOnly || f.Withheld || f.Wording != nil || inspect.IsMarkdown(f.Path) || f.Generated && !hasShortLines(e) {
			return true
		}
		if c.declaring[f.Path] && !code.IsCode(e) || isManifest(path.Base(f.Path)) {
			return explained[f.Path] || !c.declaring[f.Path] && f.When == evidence.Unreferenced
		}
		return f.When == evidence.Unreferenced
	})
	slices.SortStableFunc(files, func(a, b *evidence.FileChange) int { return b.When.Rank() - a.When.Rank() })
	var scripts []logic.Script
	size := int64(0)
	files = slices.DeleteFunc(files, func(f *evidence.FileChange) bool {
		own := sizeOf(c.before.Snapshot.Get(cmp.Or(f.RenamedFrom, f.Path))) + sizeOf(c.after.Snapshot.Get(f.Path))
		if size+own > mostScriptBytes {
			return true
		}
		size += own
		return false
	})
	for _, file := range files {
		script := logic.Script{Path: file.Path, Before: c.scriptText(c.before.Snapshot.Get(cmp.Or(file.RenamedFrom, file.Path))), After: c.scriptText(c.after.Snapshot.Get(file.Path))}
		scripts = append(scripts, script)
	}
	for i, changed := range logic.Compare(scripts) {
		for _, edit := range pointers(changed.Edits) {
			edit.Before, edit.After = c.quotePair(edit.Before, edit.After)
		}
		for _, function := range pointers(changed.Functions) {
			function.Name = inspect.Excerpt(function.Name, c.excerpts)
		}
		changed.Edits, files[i].Logic = inspect.NotNil(changed.Edits), changed
		if c.excerpts && files[i].Change == evidence.Modified {
			c.quoteSource(changed, scripts[i])
		}
	}
}

// bundledFrom matches the comment with which a bundler names a module's file.
var bundledFrom = regexp.MustCompile(`(?m)^// ([\w./-]+\.[cm]?[jt]sx?)$`)

// quoteSource adds to a bundle, which has lost its comments, the best one that its sources gain.
func (c *comparison) quoteSource(changed *evidence.Logic, bundle logic.Script) {
	const mostSources = 20
	var sources []logic.Script
	for _, found := range bundledFrom.FindAllStringSubmatch(bundle.After, 2000) {
		file := c.changed[path.Join(path.Dir(path.Dir(bundle.Path)), found[1])]
		if file != nil && len(sources) < mostSources && !file.Withheld && sizeOf(c.after.Snapshot.Get(file.Path)) < largestQuoted {
			sources = append(sources, logic.Script{Path: found[1], Before: c.scriptText(c.before.Snapshot.Get(file.Path)), After: c.scriptText(c.after.Snapshot.Get(file.Path))})
		}
	}
	most := 0
	for i, source := range logic.Compare(sources) {
		at := slices.IndexFunc(source.Edits, func(e evidence.Edit) bool { return e.Kind == "comment" && e.Change == evidence.Added })
		if size := len(source.Edits) + source.More; at >= 0 && size > most {
			most, changed.Source, changed.SourceComment = size, sources[i].Path, inspect.Excerpt(strings.TrimLeft(source.Edits[at].After, "/ "), true)
		}
	}
}

// introduce adds to a new component what its author says that it is for, and to a new hook what it can answer.
func (c *comparison) introduce(change *evidence.Change, component *inspect.Component) {
	about := cmp.Or(component.Field("description").Shown, component.Field("group.description").Shown)
	if component.Kind == "hook" {
		name, script := "hook.sh", component.Summary
		if entry := c.entryOf(component); entry != nil {
			name, script, change.Script = entry.Path, c.scriptText(entry), entry.Path
		}
		change.Answers, about = logic.Answers(name, script), cmp.Or(logic.Purpose(name, script), about)
	}
	change.About = inspect.Excerpt(about, c.excerpts)
}

var (
	// isHeard matches the events at which a host gives the model what a hook prints, and isOnlyTold those at which a hook decides nothing.
	isHeard          = regexp.MustCompile(`(?i)^(SessionStart|UserPromptSubmit)`).MatchString
	isOnlyTold       = regexp.MustCompile(`(?i)^(Session|Notification|SubagentStart)`).MatchString
	startsSubcommand = regexp.MustCompile(`^["']? +[a-z]`).MatchString
)

// compareAnswers adds to a changed hook what the script that it starts can answer and could not, and the new text that it has for the model.
func (c *comparison) compareAnswers(change *evidence.Change, p componentPair) {
	entry := c.entryOf(p.after)
	if entry == nil || entry.Size > largestQuoted || !slices.Contains(change.Files, entry.Path) {
		return
	}
	// An answer or a sentence may have come from any other file of the hook's.
	old, room := []string{p.before.Summary, c.scriptText(c.before.Snapshot.Get(entry.Path))}, int64(largestQuoted)
	for _, file := range slices.Sorted(maps.Keys(p.before.Files)) {
		if e := c.before.Snapshot.Get(file); e != nil && e.Size <= room && !e.IsFetched() && file != entry.Path {
			old, room = append(old, c.scriptText(e)), room-e.Size
		}
	}
	script := logic.Script{Path: entry.Path, Before: strings.Join(old, "\n"), After: c.scriptText(entry)}
	answers := logic.Answers(entry.Path, script.After)
	if _, had := p.before.Files[entry.Path]; !had && c.changed[entry.Path] != nil && c.changed[entry.Path].RenamedFrom == "" {
		change.Script, change.About = entry.Path, inspect.Excerpt(logic.Purpose(entry.Path, script.After), c.excerpts)
	}
	if slices.Contains(answers, "approve") && !isOnlyTold(p.after.Name) {
		change.Shift = evidence.ApproverEdited
	}
	// A script that takes a subcommand prints most of its text for others.
	_, rest, _ := strings.Cut(p.after.Summary, path.Base(entry.Path))
	if added := logic.NewText(script); len(added) > 0 && !startsSubcommand(rest) && (isHeard(p.after.Name) || slices.Contains(answers, "context")) {
		change.Shift, change.Prints = evidence.NewText, inspect.Excerpt(strings.Join(added, " "), c.excerpts)
	}
	if len(answers) > 0 {
		had := logic.Answers("", script.Before)
		change.Answers = slices.DeleteFunc(answers, func(answer string) bool {
			return slices.Contains(had, answer) || answer != "context" && isOnlyTold(p.after.Name)
		})
	}
}

// entryOf returns the script that a command names last, since a launcher comes before what it launches.
func (c *comparison) entryOf(component *inspect.Component) (entry *snapshot.Entry) {
	last := -1
	for _, file := range slices.Sorted(maps.Keys(component.Files)) {
		if at := strings.LastIndex(component.Summary, path.Base(file)); at > last {
			if e := c.after.Snapshot.Get(file); code.IsCode(e) && !looksGenerated(e) {
				entry, last = e, at
			}
		}
	}
	return entry
}
