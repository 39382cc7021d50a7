package inspect

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/reason"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/code"
	"github.com/waybill-dev/waybill/internal/host"
)

// reachIndex holds the files that gaps could hide.
type reachIndex struct {
	files map[host.Reach][]string
	// understood holds the pages and declarations, which a review compares by meaning.
	understood map[string]bool
	// byName holds the files of each package by name, and its code by stem too.
	byName map[string]map[string][]*snapshot.Entry
}

// maxReaches is how many sets of files one package may have worked out. After that a gap reaches all of it.
const maxReaches = 200

// Behind returns the files in the reach of one of the inventory's gaps.
func (inv *Inventory) Behind(reach host.Reach) []string { return inv.reach.files[reach] }

// rankBehindGaps gives each file that a gap could reach the gap's rank.
func (inv *Inventory) rankBehindGaps() {
	inv.reach = reachIndex{map[host.Reach][]string{}, map[string]bool{}, map[string]map[string][]*snapshot.Entry{}}
	for _, pkg := range inv.Packages {
		for _, doc := range pkg.Documents {
			// Package managers and bundlers obey more of a package.json than hosts do.
			inv.reach.understood[doc.Path] = path.Base(doc.Path) != "package.json"
		}
	}
	for file := range inv.ranks {
		inv.reach.understood[file] = inv.reach.understood[file] || IsMarkdown(file)
	}
	ranks := map[host.Reach]evidence.When{}
	for _, pkg := range inv.Packages {
		// A file that running code reads is that code's, and not the host's.
		pkg.Gaps = slices.DeleteFunc(pkg.Gaps, func(g host.Gap) bool {
			return g.Code == string(reason.UnknownHostFile) && inv.Rank(g.At.Path).AtLeast(g.When)
		})
		limit := len(ranks) + maxReaches
		for i := range pkg.Gaps {
			gap := &pkg.Gaps[i]
			if inv.mayDeclareCode(*gap) {
				gap.Reach = []host.Reach{host.ReachFrom(gap.At.Path, pkg.Root, pkg.Type == host.TypeProject)}
			} else if len(gap.Reach) > 0 && len(ranks) > limit {
				gap.Reach = []host.Reach{{Root: pkg.Root, Folder: pkg.Root}}
			}
			for _, reach := range gap.Reach {
				ranks[reach] = ranks[reach].Max(gap.When)
			}
		}
	}
	for _, pkg := range inv.Packages {
		for _, gap := range pkg.Gaps {
			if gap.Code == string(reason.UnknownHostFile) {
				inv.ranks[gap.At.Path] = gap.When
			}
		}
	}
	for reach := range ranks {
		inv.reach.files[reach] = inv.filesIn(reach)
	}
	for reach, when := range ranks {
		// Code in reach that was not followed may in turn load anything.
		isUnfollowed := func(file string) bool { return !inv.Rank(file).AtLeast(when) && code.IsCode(inv.Snapshot.Get(file)) }
		if whole := (host.Reach{Root: reach.Root, Folder: reach.Root}); !reach.Project && slices.ContainsFunc(inv.reach.files[reach], isUnfollowed) {
			if _, isKnown := inv.reach.files[whole]; !isKnown {
				inv.reach.files[whole] = inv.filesIn(whole)
			}
			inv.reach.files[reach] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(inv.reach.files[reach], inv.reach.files[whole]))))
		}
	}
	for reach, when := range ranks {
		for _, file := range inv.reach.files[reach] {
			if when.Rank() > evidence.Unreferenced.Rank() {
				inv.ranks[file] = inv.ranks[file].Max(when)
			}
		}
	}
}

// mayDeclareCode reports whether a gap is a declaration that a host may understand, and that may then name any script.
func (inv *Inventory) mayDeclareCode(gap host.Gap) bool {
	if e := inv.Snapshot.File(gap.At.Path); e != nil && e.State == snapshot.Withheld || !gap.When.AtLeast(evidence.Automatic) {
		return false
	}
	return slices.Contains([]reason.Code{
		reason.DeclarationNotRead, reason.DocumentTooComplex, reason.MalformedDocument, reason.UnexpectedShape,
	}, reason.Code(gap.Code))
}

func (inv *Inventory) filesIn(reach host.Reach) (files []string) {
	seen := map[*snapshot.Entry]bool{}
	var queue []*snapshot.Entry
	add := func(e *snapshot.Entry) {
		if !seen[e] {
			seen[e], queue = true, append(queue, e)
		}
	}
	addFolder := func(folder, pattern string) {
		for _, e := range inv.Snapshot.Under(folder) {
			if relative := snapshot.Rel(folder, e.Path); !inv.isInert(e, relative) && (pattern == "" || doublestar.MatchUnvalidated(pattern, relative)) {
				add(e)
			}
		}
	}
	addFolder(inv.Snapshot.Resolve(reach.Folder).Path, reach.Pattern)
	looked := map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		e := queue[0]
		files = append(files, e.Path)
		switch found := inv.Snapshot.Resolve(e.Path); {
		case e.Type == snapshot.Symlink && found.Outcome == snapshot.IsFolder:
			addFolder(found.Path, "")
		case e.Type == snapshot.Symlink && found.Entry != nil:
			add(found.Entry)
		case isUnreadSource(e) || reach.Project && (reach.Folder != reach.Root || reach.Pattern != "") && e.Readable() && code.IsCode(e) && inv.ranks[e.Path] == "":
			text, _ := e.Bytes()
			for _, glob := range globsIn(text) {
				if pattern := string(glob); !looked[pattern] {
					looked[pattern] = true
					for _, page := range inv.pagesFitting(reach.Root, pattern) {
						add(page)
					}
				}
			}
			names := inv.names(reach.Root)
			for word := range bytes.FieldsFuncSeq(text, func(r rune) bool { return r < 0x80 && (r == '/' || !isPathByte[r]) }) {
				if named := names[string(word)]; len(named) > 0 && !looked[string(word)] {
					looked[string(word)] = true
					for _, other := range named {
						// Only in a repository is a stem worth its false matches: a plugin's code is mostly in reach already.
						if (reach.Project || path.Base(other.Path) == string(word)) && (!inv.reach.understood[other.Path] || IsMarkdown(other.Path)) {
							add(other)
						}
					}
				}
			}
		}
	}
	slices.Sort(files)
	return files
}

// maxGlobs bounds the patterns that are taken from one file, since each costs a walk.
const maxGlobs = 100

// globs matches a pattern that starts with a folder. A bare *.md is more often a filter than a path.
var globs = regexp.MustCompile(`(?:\w[\w.-]*/)+[\w.-]*\*[\w.*/-]*`)

// globsIn tries the expression only on words that can match, since it is slow over a whole file.
func globsIn(text []byte) (found [][]byte) {
	for word := range bytes.FieldsSeq(text) {
		if len(found) < maxGlobs && bytes.ContainsRune(word, '*') && bytes.ContainsRune(word, '/') {
			found = append(found, globs.FindAll(word, maxGlobs-len(found))...)
		}
	}
	return found
}

// pagesFitting returns the Markdown that a pattern can name from any folder of a package.
func (inv *Inventory) pagesFitting(root, pattern string) (pages []*snapshot.Entry) {
	for _, e := range inv.Snapshot.Under(root) {
		if IsMarkdown(e.Path) && doublestar.MatchUnvalidated("**/"+pattern, snapshot.Rel(root, e.Path)) {
			pages = append(pages, e)
		}
	}
	return pages
}

// isInert reports whether a file is one that unread code is taken to leave alone, unless it names it.
func (inv *Inventory) isInert(e *snapshot.Entry, relative string) bool {
	if e.Type == snapshot.Symlink && !IsMarkdown(e.Path) || code.IsCode(e) {
		return false
	}
	name := strings.ToLower(path.Base(e.Path))
	in := func(folder string) bool { return strings.Contains("/"+relative, "/"+folder+"/") }
	isAboutPackage := slices.Contains(
		[]string{"readme", "license", "licence", "notice", "changelog", "changes", "contributing", "authors", "security", "release"},
		name[:strings.IndexAny(name+".", ".-_")])
	switch extension := path.Ext(name); {
	case inv.reach.understood[e.Path], name == ".gitignore", name == ".gitkeep":
		return true
	case name == "plugin.json" || name == "marketplace.json":
		return true // another host's
	case IsMarkdown(name):
		return isAboutPackage || in("docs") || in("skills") || in(".github")
	case extension == ".yml" || extension == ".yaml":
		return in(".github")
	case extension == "":
		return isAboutPackage && !e.Executable() && path.Base(e.Path) == strings.ToUpper(name)
	case extension == ".txt" || extension == ".rst":
		return isAboutPackage
	default:
		return slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg", ".ico", ".mp4"}, extension)
	}
}

// isUnreadSource reports whether a file may be code that no reader followed. A manifest names its README without running it.
func isUnreadSource(e *snapshot.Entry) bool {
	return e.Readable() && !e.Binary && !code.HasReader(e) && !IsMarkdown(e.Path) && !host.InDependencies(e.Path) &&
		!slices.Contains([]string{".json", ".toml", ".yaml", ".yml", ".cfg", ".lock", ".txt", ".html", ".map", ".gemspec", ".csproj"}, path.Ext(e.Path))
}

func (inv *Inventory) names(root string) map[string][]*snapshot.Entry {
	if inv.reach.byName[root] == nil {
		index := map[string][]*snapshot.Entry{}
		for _, e := range inv.Snapshot.Under(root) {
			name := path.Base(e.Path)
			if index[name] = append(index[name], e); path.Ext(name) != "" && code.IsCode(e) {
				stem := strings.TrimSuffix(name, path.Ext(name))
				index[stem] = append(index[stem], e)
			}
		}
		inv.reach.byName[root] = index
	}
	return inv.reach.byName[root]
}
