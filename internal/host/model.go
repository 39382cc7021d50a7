// Package host reads what a package declares, the way each coding agent does.
//
// A host's format is one file here and one line in [Formats]. It interprets
// files and never runs or follows them. Bad content becomes a gap or a warning,
// and the rest is still read.
package host

import (
	"path"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/document"
	"github.com/waybill-dev/waybill/internal/base/reason"
	"github.com/waybill-dev/waybill/internal/base/shell"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
)

// The types of package.
const (
	TypePlugin      = "plugin"
	TypeSkill       = "skill"
	TypeMarketplace = "marketplace"
	TypeProject     = "project" // a repository's own agent configuration
	TypePackage     = "package" // no host's manifest or layout
)

// Package is one plugin, skill or marketplace, as all hosts together read it.
type Package struct {
	Root, Name, Version, Type string
	// Schema and APIRange are the manifest's schema identifier and the host API that it asks for.
	Schema, APIRange string
	Hosts            []string
	// Listed is set when a marketplace in the snapshot names the package.
	Listed     bool
	Components []*Component
	// Documents lists the manifests and configuration files that were read.
	Documents []Document
	Gaps      []Gap
	Warnings  []evidence.Warning

	// stated counts the capabilities that its declarations state.
	stated int
}

// Role says what a configuration file is for.
type Role string

// The roles of documents.
const (
	RoleManifest    Role = "manifest"
	RoleMarketplace Role = "marketplace"
	RoleHooks       Role = "hooks"
	RoleServers     Role = "servers"
	RoleSettings    Role = "settings"
)

var everyRole = []Role{RoleManifest, RoleMarketplace, RoleHooks, RoleServers, RoleSettings}

// Document is a configuration file that a host reads.
type Document struct {
	Host string
	Role Role
	Path string
	// When is the rank of what the file can declare.
	When evidence.When
	// Root is nil if the file could not be parsed, or was not.
	Root *document.Node
	// InClone is set as it is for a Component.
	InClone bool
}

// Gap is a gap with what a review needs to tell whether it changed.
type Gap struct {
	evidence.Gap
	// InClone is set as it is for a Component, where the gap is in the configuration itself.
	InClone bool
	// Covers, if set, stands for what the gap hides, when that is less than its whole file.
	Covers string
	// Reach holds the further files that what was not read could load. They take the gap's rank.
	Reach []Reach
}

// Reach is the files below a folder, documentation aside, and those that unread code among them names.
type Reach struct {
	// Root is the package's folder, in which names are looked for.
	Root, Folder string
	// Pattern, if set, is what a path from Folder has to match. "**" spans folders.
	Pattern string
	// Project is set in a repository, where code in reach leads only to the files that it names.
	Project bool
}

// ReachFrom returns what unread code in a file could load: anything in its package. A repository
// is mostly not its agents' code, so there it is the top folder that holds the file.
func ReachFrom(file, root string, project bool) Reach {
	if top, _, isBelow := strings.Cut(snapshot.Rel(root, file), "/"); project && isBelow {
		return Reach{Root: root, Folder: path.Join(root, top), Project: true}
	}
	return Reach{Root: root, Folder: root}
}

// NewGap returns a gap for a code.
func NewGap(code reason.Code, when evidence.When, at evidence.Location, detail string) Gap {
	return Gap{Gap: evidence.Gap{Code: string(code), When: when, At: at, Detail: detail}}
}

// Component is a component with everything that it declares.
type Component struct {
	evidence.Component
	// Declaration is the object or frontmatter that declares it, if there is one.
	Declaration *document.Node
	// Fields is the declaration in a form that compares by meaning.
	Fields []Field
	// Runs lists the code that the host starts for it.
	Runs []Run
	// Text is what the model reads, if anything.
	Text *Text
	// Reads lists further files that the host loads for it.
	Reads []string
	// Capabilities holds those that the declaration states outright.
	Capabilities []evidence.Capability
	// AllTools is set for an agent that lists no tools and so has them all.
	AllTools bool
	// InClone marks the repository's own configuration beside a plugin or marketplace: no installation loads it.
	InClone bool
	// ProjectRoot is set for a repository's configuration: the folder in which an agent starts to load it.
	ProjectRoot string
	// Roots maps the host's path variables to folders of the snapshot.
	Roots map[string]string
	// Summary is the unmasked command or address that best says what it does.
	Summary string

	pkg      *Package
	cutShort bool
}

// Field is one field of a declaration.
type Field struct {
	Name string
	// Meaning is equal for two spellings of one value.
	Meaning string
	// Shown is the unmasked value as a person would write it.
	Shown string
	At    evidence.Location
	// Prose marks a field that only informs the model, such as a description.
	Prose bool
}

// Run is code that a host starts. One of Command, Argv and File is set, or else Env is what every program inherits.
type Run struct {
	Command string   // text for a shell
	Argv    []string // a program and its arguments, with no shell
	File    string   // a file of the snapshot that the host loads or executes
	// Language is set when Command is not for a POSIX shell, or when File's name does not say.
	Language string
	// Dir is the folder of the snapshot in which it starts, or "" for the user's project.
	Dir string
	// Env holds the variables that the declaration sets.
	Env map[string]string
	At  evidence.Location
}

// Starts returns the files that the run is sure to start, given some variables as NAME=VALUE.
func (run Run) Starts(env ...string) []shell.Started {
	if run.Command != "" && run.Language == "" {
		return shell.Starts(run.Command, env...)
	}
	return shell.StartedBy(run.Argv)
}

// Text is instructions for the model.
type Text struct {
	// Body has Unix line endings and starts at At.
	Body []byte
	At   evidence.Location
	// Base is the folder that relative paths in it start from.
	Base string
}

// Field returns the field of the given name, or the zero Field.
func (c *Component) Field(name string) Field {
	for _, f := range c.Fields {
		if f.Name == name {
			return f
		}
	}
	return Field{}
}

// Disable records that the host does not load the component. The first reason stands.
func (c *Component) Disable(why reason.Code) {
	if c.Loads != evidence.LoadsNo {
		c.Loads, c.Reason, c.When = evidence.LoadsNo, string(why), evidence.Unreferenced
	}
}

// Doubt records that the host may not load the component, which keeps its rank.
func (c *Component) Doubt(why reason.Code) {
	if c.Loads == evidence.LoadsYes {
		c.Loads, c.Reason = evidence.LoadsUnknown, string(why)
	}
}

// FileStart is the location of a whole file.
func FileStart(path string) evidence.Location { return evidence.Location{Path: path, Line: 1} }

// Skills returns each of the package's skills of the given name as a package of its own.
func (p *Package) Skills(name string) []*Package {
	var skills []*Package
	for _, c := range p.Components {
		root := snapshot.Dir(c.At.Path)
		if c.Kind != "skill" || c.Name != name || slices.ContainsFunc(skills, func(s *Package) bool { return s.Root == root }) {
			continue
		}
		outside := func(at evidence.Location) bool { return !snapshot.Within(at.Path, root) }
		skills = append(skills, &Package{
			Root: root, Name: name, Version: skillVersion(c), Type: TypeSkill, Hosts: p.Hosts,
			Components: slices.DeleteFunc(slices.Clone(p.Components), func(other *Component) bool { return other.At.Path != c.At.Path }),
			Gaps:       slices.DeleteFunc(slices.Clone(p.Gaps), func(g Gap) bool { return outside(g.At) }),
			Warnings:   slices.DeleteFunc(slices.Clone(p.Warnings), func(w evidence.Warning) bool { return outside(w.At) }),
		})
	}
	return skills
}
