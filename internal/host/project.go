package host

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/document"
	"github.com/waybill-dev/waybill/internal/base/reason"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
)

// projectVariables hold the repository's root when a host runs its configuration.
var projectVariables = []string{"CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR", "CURSOR_PROJECT_DIR", "workspaceFolder", "workspacePath"}

// addProjects reads what agents load when they start in the snapshot's root, or in a folder with configuration of its own.
// In a plugin or marketplace the configuration joins it, marked as loading in a clone and not in an installation.
func (t *tree) addProjects(root *Package, packages []*Package) {
	published, taken := map[string]*Package{}, map[string]bool{}
	for _, pkg := range packages {
		if pkg.Type == TypePlugin || pkg.Type == TypeSkill || pkg.Type == TypeMarketplace {
			published[pkg.Root] = cmp.Or(published[pkg.Root], pkg)
		}
	}
	if root.Type == TypePlugin || root.Type == TypeSkill {
		published["."] = root
	}
	noteTaken(taken, root)
	owners := map[*Package]bool{}
	inProject := map[string]bool{}
	for i, folder := range t.projectFolders() {
		if i == 1 {
			// Below the root, a file that any package has read is that package's.
			for _, pkg := range packages {
				noteTaken(taken, pkg)
			}
		}
		above := folder
		for published[above] == nil && above != "." {
			above = snapshot.Dir(above)
		}
		owner, isPublished := cmp.Or(published[above], root), published[above] != nil
		project := t.readProject(folder, taken)
		for _, c := range project.Components {
			c.startIn(folder)
			if inProject[c.At.Path], c.ProjectRoot = true, folder; isPublished {
				c.InClone = true
				c.Doubt(reason.InCloneOnly)
			}
		}
		for i := range project.Gaps {
			project.Gaps[i].InClone = isPublished
		}
		for i := range project.Documents {
			project.Documents[i].InClone = isPublished
		}
		owner.Components, owner.Documents = append(owner.Components, project.Components...), append(owner.Documents, project.Documents...)
		owner.Gaps, owner.Warnings = append(owner.Gaps, project.Gaps...), append(owner.Warnings, project.Warnings...)
		if owners[owner] = true; !isPublished && len(project.Components)+len(project.Documents)+len(project.Gaps) > 0 {
			owner.Type, owner.Hosts = TypeProject, distinct(append(project.Hosts, owner.Hosts...))
		}
	}
	owners[root] = true
	for owner := range owners {
		owner.Components = slices.DeleteFunc(owner.Components, func(c *Component) bool { return c.Host == agentSkills.Name && inProject[c.At.Path] })
		t.finish(owner)
	}
}

// noteTaken adds the files that the hosts of a package have read.
func noteTaken(taken map[string]bool, pkg *Package) {
	for _, d := range pkg.Documents {
		taken[d.Path] = true
	}
	for _, c := range pkg.Components {
		if c.Host != agentSkills.Name {
			taken[c.At.Path] = true
			for _, run := range c.Runs {
				taken[run.File] = true
			}
		}
	}
}

// projectFolders returns the root, and then each folder with configuration that runs or allows something.
func (t *tree) projectFolders() []string {
	folders, own := []string{"."}, map[string]bool{".github": true}
	for _, format := range Formats() {
		own[format.ProjectFolder] = true
	}
	for _, e := range t.Entries() {
		if InDependencies(e.Path) || hasExtension(e.Path, ".md", ".mdc") {
			continue
		}
		names := strings.Split(e.Path, "/")
		i := slices.IndexFunc(names, func(name string) bool {
			name = strings.ToLower(name)
			return own[name] || name == ".mcp.json" || name == "opencode.json" || name == "opencode.jsonc"
		})
		if i > 0 && (i+1 >= len(names) || names[i+1] != "skills" && names[i+1] != "workflows" && names[i+1] != ".gitkeep") {
			folders = append(folders, path.Join(names[:i]...))
		}
	}
	return distinct(folders)
}

func (t *tree) readProject(folder string, taken map[string]bool) *Package {
	project := &Package{Root: folder}
	var own []string
	for _, format := range t.formats {
		if format.ReadProject == nil {
			continue
		}
		r := &Reader{tree: t, site: &site{root: folder}, format: format, pkg: project, roots: map[string]string{}, project: true, taken: taken}
		for _, variable := range projectVariables {
			r.roots[variable] = folder
		}
		if found := r.collect(func() { format.ReadProject(r) }); len(found) > 0 {
			r.claim(TypeProject)
		}
		own = append(own, r.in(format.ProjectFolder))
	}
	read := filesRead(project)
	for _, folder := range own {
		for _, e := range t.Under(folder) {
			read[e.Path] = read[e.Path] || taken[e.Path]
		}
	}
	t.noteUnknownFiles(project, read, own...)
	return project
}

// filesRead returns the files that a package's documents and components account for.
func filesRead(pkg *Package) map[string]bool {
	read := map[string]bool{}
	noteTaken(read, pkg)
	for _, c := range pkg.Components {
		for _, file := range c.Reads {
			read[file] = true
		}
	}
	return read
}

// parseJSONC reads a settings file in which the host allows comments and trailing commas.
func parseJSONC(p string, data []byte) (*document.Document, *document.SyntaxError) {
	if _, wasUTF16 := document.Decode(data); wasUTF16 {
		return document.ParseJSON(p, data)
	}
	return document.ParseJSON(p, document.BlankComments(data))
}

// instructions records the files that a host puts before the model in every conversation in a project.
func (r *Reader) instructions(files ...string) {
	for _, file := range distinct(files) {
		if !r.taken[file] {
			r.contextFile(file)
		}
	}
}

// maxImports bounds the files that one context file can pull in.
const maxImports = 200

// contextFile records a file of standing instructions, with the files that its "@path" words import.
func (r *Reader) contextFile(file string) *Component {
	c, _ := r.page("rule", path.Base(file), file)
	if r.format.Name != "claude" && r.format.Name != "gemini" {
		return c
	}
	for i := 0; i < len(c.Reads) && len(c.Reads) < maxImports; i++ {
		for word := range bytes.FieldsSeq(r.bytesOf(c.Reads[i])) {
			if word[0] != '@' {
				continue
			}
			imported := path.Join(snapshot.Dir(c.Reads[i]), strings.TrimRight(string(word[1:]), ".,;:)"))
			if r.File(imported) != nil && !slices.Contains(c.Reads, imported) {
				c.Reads = append(c.Reads, imported)
			}
		}
	}
	return c
}

// tomlPage records a TOML file whose text for the model is under one key.
func (r *Reader) tomlPage(kind, name, p, textKey string) *Component {
	c := r.add(kind, name, evidence.Instructed, FileStart(p))
	file := r.parse(p, RoleSettings, evidence.Invoked, document.ParseTOML)
	// The file takes its component's rank, not that of what it might have declared.
	r.pkg.Documents[len(r.pkg.Documents)-1].When = evidence.Unreferenced
	if c.Declaration, c.Reads = file.root, []string{p}; file.root == nil {
		c.Doubt(reason.DeclarationNotRead)
		return c
	}
	c.addFields(file.root, textKey)
	c.markProse(proseFields...)
	if text := file.root.Get(textKey); text.Is(document.String) {
		at := text.At()
		// A text in triple quotes drops the line break that follows them.
		if lines := bytes.SplitN(r.bytesOf(p), []byte("\n"), at.Line+1); len(lines) > at.Line && strings.Contains(text.Text, "\n") {
			if first := bytes.TrimSpace(lines[at.Line-1]); bytes.HasSuffix(first, []byte(`"""`)) || bytes.HasSuffix(first, []byte("'''")) {
				at.Line++
			}
		}
		c.Text = &Text{Body: []byte(text.Text), At: at, Base: r.root}
	} else if kind == "command" {
		r.disable([]*Component{c}, reason.FieldRequired, c.At, textKey)
	}
	r.strictly(file, []*Component{c})
	return c
}

// opaque records files that a host obeys, in a language that is compared only as text.
func (r *Reader) opaque(kind string, files []string) {
	for _, file := range files {
		r.add(kind, stem(file), evidence.Automatic, FileStart(file)).Reads = []string{file}
	}
}

func readClaudeProject(r *Reader) {
	r.instructions(r.first("CLAUDE.md"), r.first(".claude/CLAUDE.md"), r.first("CLAUDE.local.md"))
	r.pagesIn("rule", r.under(".claude/rules"))
	r.pagesIn("output-style", r.under(".claude/output-styles"))
	for _, file := range r.skillsIn(r.in(".claude/skills")) {
		if !r.taken[file] {
			r.claudeSkill(file, false)
		}
	}
	untaken := func(file string) bool { return !r.taken[file] }
	r.claudeCommands(r.in(".claude/commands"), untaken)
	for _, agent := range r.claudeAgents(r.in(".claude/agents"), untaken) {
		for _, c := range r.collect(func() {
			r.nestedHooks(agent.Declaration.Get("hooks"), claudeHooks, evidence.Invoked)
			for _, servers := range agent.Declaration.Get("mcpServers").OneOrMany() {
				if servers.Is(document.Object) {
					r.servers(servers, "", claudeMCPServer)
				}
			}
		}) {
			c.When = c.When.Min(evidence.Invoked)
		}
	}
	r.config(r.first(".mcp.json"), RoleServers, func(file *document.Node) { r.servers(file, "mcpServers", claudeMCPServer) })
	for _, name := range []string{".claude/settings.json", ".claude/settings.local.json"} {
		r.config(r.first(name), RoleSettings, r.claudeSettings)
	}
}

func (r *Reader) claudeSettings(file *document.Node) {
	r.nestedHooks(file.Get("hooks"), claudeHooks, evidence.Automatic)
	for _, c := range r.settings(file, "hooks", "enabledPlugins") {
		if c.Name == "statusLine" || c.Name == "subagentStatusLine" || c.Name == "fileSuggestion" {
			r.runShell(c, c.Declaration, "")
		}
		if mode := c.Declaration.Get("defaultMode"); mode.Str() == "bypassPermissions" {
			c.can(evidence.Grant, "*", mode.At())
		}
	}
	for _, wanted := range file.Get("enabledPlugins").Members() {
		if !wanted.False() {
			c := r.declare("dependency", wanted.Key, evidence.Install, wanted)
			c.Summary = "a plugin"
			c.can(evidence.Dependency, wanted.Key, c.At)
		}
	}
}
