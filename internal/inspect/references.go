package inspect

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/document"
	"github.com/waybill-dev/waybill/internal/base/parallel"
	"github.com/waybill-dev/waybill/internal/base/redact"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/code"
	"github.com/waybill-dev/waybill/internal/host"
)

// The states of a reference.
const (
	Present     = "present"
	Missing     = "missing"
	Withheld    = "withheld"
	OutsideRoot = "outside-root"
	Unknown     = "unknown"
)

// reference is a mention that was taken seriously, and where it leads.
type reference struct {
	evidence.Reference
	found snapshot.Found
	form  Form
	// path is as the page writes it.
	path string
	// runs is set for a script that the page offers the model.
	runs bool
}

func referenceTo(found snapshot.Found, at evidence.Location) evidence.Reference {
	ref := evidence.Reference{Target: redact.MaskTokens(found.Path), State: Present, Class: evidence.Resolved, At: at}
	switch {
	case found.Outcome == snapshot.OutsideRoot:
		ref.Target, ref.State = "[outside-root]", OutsideRoot
	case found.Outcome == snapshot.Missing:
		ref.State = Missing
	case found.Entry != nil && (found.Entry.State == snapshot.Withheld || found.Entry.State == snapshot.Secret):
		ref.State = Withheld
	case found.Outcome == snapshot.Hidden:
		ref.State = Unknown
	}
	return ref
}

// textScope holds the folders that a page's paths can start from.
type textScope struct {
	// hostRuns lists the commands in the component's own page that the host runs, which are followed with their own arguments.
	hostRuns []host.Run
	code.Scope
	base string
}

// textReferences reads pages, once per file however many components lead to it.
type textReferences struct {
	snap                  *snapshot.Snapshot
	code                  *code.Follower
	excerpts, loadingOnly bool
	skillFolders          map[string]bool
	files                 parallel.Memo[pageKey, *page]
	offers                parallel.Memo[string, code.Offer]
	// reread counts the bytes of pages that were read from a folder which they are not in.
	reread atomic.Int64
}

func (t *textReferences) isOverspent() bool { return t.reread.Load() > t.snap.Allowance()/2 }

func skillFolders(snap *snapshot.Snapshot) map[string]bool {
	folders := map[string]bool{}
	for _, e := range snap.Entries() {
		if folder, isSkill := strings.CutSuffix(e.Path, "/SKILL.md"); isSkill {
			folders[folder] = true
		}
	}
	return folders
}

type pageKey struct {
	file       *snapshot.Entry
	base, root string
	project    bool
}

// page is what a page names, and what it tells the model to run.
type page struct {
	references []reference
	commands   code.Page
}

// ofFile reads a page that another page leads to. A shared page is read anew for each folder that leads to it,
// as its paths may mean that one, while the source can afford that.
func (t *textReferences) ofFile(e *snapshot.Entry, scope textScope) *page {
	// A page of another skill is read from that skill's folder, whoever leads to it.
	for folder := snapshot.Dir(e.Path); folder != scope.base && folder != "."; folder = snapshot.Dir(folder) {
		if t.skillFolders[folder] {
			scope.base = folder
			break
		}
	}
	inBase, inRoot := snapshot.Within(e.Path, scope.base), snapshot.Within(e.Path, scope.Root)
	if t.isOverspent() && !inBase {
		scope.base = snapshot.Dir(e.Path)
	}
	if t.isOverspent() && !inRoot {
		scope.Root = "."
	}
	return t.files.Get(pageKey{e, scope.base, scope.Root, scope.Project}, func() *page {
		if !inBase || !inRoot {
			t.reread.Add(min(e.Size, maxPage))
		}
		// No host fills in its variables here, but the model knows what they stood for in the first page.
		scope.Roots = map[string]string{"CLAUDE_PLUGIN_ROOT": scope.Root, "CLAUDE_SKILL_DIR": scope.base}
		data, _ := e.Bytes()
		text, _ := document.Decode(data[:min(len(data), maxPage)])
		return t.read(&host.Text{Body: document.UnixLines(text), At: host.FileStart(e.Path), Base: snapshot.Dir(e.Path)}, scope, false)
	})
}

// maxPage is how much of one page is read: ten times the largest real one, and more than a model takes in.
const maxPage = 4 << 20

func (t *textReferences) read(text *host.Text, scope textScope, own bool) *page {
	if own && len(text.Body) > maxPage {
		text = new(*text)
		text.Body = text.Body[:maxPage]
	}
	md := document.ScanMarkdown(text.Body, text.At.Line)
	references := t.resolve(text, md, scope, own)
	if t.loadingOnly {
		// That a script is there is all that matters then, so its reference leads no further.
		references = slices.DeleteFunc(references, func(r reference) bool { return r.found.Entry.Readable() && code.IsCode(r.found.Entry) })
		return &page{references, t.code.Page(scope.Scope, &host.Text{At: text.At}, document.Markdown{}, []string{scope.base})}
	}
	return &page{references, t.code.Page(scope.Scope, text, md, slices.Compact([]string{scope.base, text.Base, scope.Root}))}
}

// IsMarkdown reports whether a path names a Markdown file.
func IsMarkdown(p string) bool {
	return slices.Contains([]string{".md", ".mdc", ".mdx", ".markdown"}, strings.ToLower(path.Ext(p)))
}

// maxMissing bounds the absent files that are named for one page. Those left out hide no content.
const maxMissing = 1000

// resolve returns a page's references. A path that exists always counts. One that
// does not counts only in a component's own page, and only if it reads as a promise.
func (t *textReferences) resolve(text *host.Text, md document.Markdown, scope textScope, own bool) []reference {
	var refs []reference
	seen := map[string]int{}
	unfound, missing := 0, 0
	for m := range mentionsIn(md) {
		// Most words with a dot or a slash are not paths at all.
		if name := path.Base(m.Path); m.Form == Bare && !m.Pattern && name != ".." && name != "." && !t.snap.HasName(name) {
			continue
		}
		at := text.At
		if at.Pointer == "" {
			at.Line = m.Line
		}
		found, ok := t.locate(m, text.Base, scope)
		if !ok || found.Path == text.At.Path {
			continue
		}
		runs := found.Outcome == snapshot.IsEntry && isOffered(found.Entry, m) &&
			(!own || !slices.ContainsFunc(scope.hostRuns, func(run host.Run) bool { return run.At.Path == at.Path && run.At.Line == at.Line }))
		if i, isSeen := seen[found.Path]; isSeen {
			refs[i].runs = refs[i].runs || runs
			continue
		}
		exists := found.Exists() || found.Entry != nil && found.Outcome != snapshot.Missing
		if !exists && (m.Form == Conventional || scope.Roots[m.Root] != "") {
			unfound++
		}
		if exists || own && missing < maxMissing && t.promises(m, found, scope) {
			if !exists {
				missing++
			}
			seen[found.Path] = len(refs)
			refs = append(refs, reference{referenceTo(found, at), found, m.Form, m.Path, runs})
		}
	}
	// A page with many paths that lead nowhere describes other packages; a path that another skill has means that one.
	const tutorial = 4
	return slices.DeleteFunc(refs, func(r reference) bool {
		return r.State == Missing && r.form != Link && (unfound >= tutorial || r.form == Conventional &&
			slices.ContainsFunc(t.snap.Under(scope.Root), func(e *snapshot.Entry) bool { return strings.HasSuffix(e.Path, "/"+r.path) }))
	})
}

// isOffered tells a script that a page offers the model from sample code that it points to.
func isOffered(e *snapshot.Entry, m Mention) bool {
	inFolder := func(name string) bool {
		return strings.HasPrefix(e.Path, name+"/") || strings.Contains(e.Path, "/"+name+"/")
	}
	return code.IsCode(e) && (e.Executable() || inFolder("scripts") || inFolder("bin") || endsWith(m.Before, runVerbs))
}

// locate tries the folders that a mention may be relative to, and returns the first that has it, else the likeliest.
func (t *textReferences) locate(m Mention, folder string, scope textScope) (snapshot.Found, bool) {
	bases := []string{folder, scope.base, scope.Root}
	target := m.Path
	if m.Pattern {
		target = snapshot.Dir(target[:strings.IndexAny(target+"*", "*{<$[")])
	}
	switch root, known := scope.Roots[m.Root]; {
	case target == "." || strings.HasPrefix(target, "/"):
		return snapshot.Found{}, false
	case known:
		bases = []string{root}
	case m.Form == Rooted && m.Root == "CLAUDE_PLUGIN_ROOT":
		bases = []string{scope.Root}
	case m.Form == Bare && !strings.Contains(path.Clean(target), "/"):
		bases = bases[:2] // README.md or docs/ in prose is the user's
	}
	var likeliest snapshot.Found
	for i, base := range slices.Compact(bases) {
		found := t.snap.Resolve(base + "/" + target)
		if found.Respelled && (m.Form == Bare || found.Entry == nil) {
			found = snapshot.Found{Path: path.Join(base, target)} // prose is often capitalised
		}
		if found.Exists() {
			return found, true
		}
		if i == 0 {
			likeliest = found
		}
	}
	return likeliest, true
}

// promises reports whether a mention of an absent path says that the package ships it.
func (t *textReferences) promises(m Mention, found snapshot.Found, scope textScope) bool {
	if m.Pattern || !hasFileExtension([]byte(m.Path)) || isPlaceholderPath(m.Path) {
		return false
	}
	if m.Form == Link {
		return !mentionsAny(m.Context, "example", "e.g.", "such as")
	}
	if m.Fence != nil && (!code.IsShellFence(m.Fence.Language) || mentionsAny(m.Fence.Lead, "example", "e.g.", "bad", "good", "wrong")) ||
		mentionsAny(m.Context, "example", "e.g.", "such as", "if ") ||
		mentionsAny(m.Before, "write", "save", "create", "generate", "output", "add", "your ", "project", "repo", "> ", "-o ", "mkdir", "touch", "into") {
		return false
	}
	switch m.Form {
	case Rooted:
		return scope.Roots[m.Root] != ""
	case Conventional:
		// Without the folder, the path is as likely the user's project's, unless the page plainly sends the model there.
		return t.snap.IsFolder(snapshot.Dir(found.Path)) || slices.ContainsFunc(t.snap.List(scope.base), host.IsSkillFile) && m.Fence == nil && (endsWith(m.Before, runVerbs) || endsWith(m.Before, readVerbs))
	}
	return false
}

func isPlaceholderPath(p string) bool {
	return mentionsAny([]byte(p), "path/to", "...", "foo.", "bar.", "your-", "your_", "my-", "my_", "example", "filename", "xxx")
}

var (
	runVerbs  = []string{"run", "execute", "python", "python3", "node", "bash", "sh"}
	readVerbs = []string{"read", "see", "load"}
)

func endsWith(before []byte, verbs []string) bool {
	words := strings.FieldsFunc(strings.ToLower(string(before[max(0, len(before)-40):])), func(r rune) bool { return strings.ContainsRune("`*: \t", r) })
	return len(words) > 0 && slices.Contains(verbs, words[len(words)-1])
}

// mentionsAny looks at the end of a text only, which bounds the work on a huge line.
func mentionsAny(text []byte, needles ...string) bool {
	text = bytes.ToLower(text[max(0, len(text)-400):])
	return slices.ContainsFunc(needles, func(needle string) bool { return bytes.Contains(text, []byte(needle)) })
}
