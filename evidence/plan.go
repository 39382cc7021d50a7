package evidence

// Plan says what an install, update, rollback, uninstall or adoption would do, or did.
// Its paths are relative to the project, or start with "~" or a host's own variable.
type Plan struct {
	Header
	// Operation is install, update, rollback, uninstall, adopt, hold, unhold or skip.
	Operation string   `json:"operation"`
	Name      string   `json:"name"`
	Version   string   `json:"version"`
	Scope     string   `json:"scope"` // project or user
	Hosts     []string `json:"hosts"`
	Subject   Subject  `json:"subject"`

	Copy              Copy               `json:"copy"`
	PackedAlternative *PackedAlternative `json:"packedAlternative,omitempty"`

	Targets  []PlanTarget    `json:"targets"`
	Writes   []PlanWrite     `json:"writes"`
	Settings []SettingChange `json:"settings"`
	// Losses lists what is at a destination and could not be had again from a source.
	Losses []Loss `json:"losses"`
	// Remains lists what an uninstall leaves behind.
	Remains []string `json:"remains"`
	Impact  Impact   `json:"impact"`
	// Review is set when another version is installed.
	Review *Review `json:"review,omitempty"`
	// Holds lists what a hold, unhold or skip acts on. Unheld lists what stays free to move, with its name as the path.
	Holds  []PlanHold `json:"holds,omitempty"`
	Unheld []PlanNote `json:"unheld,omitempty"`

	// Blockers lists why the plan cannot be applied as it stands.
	Blockers []PlanNote `json:"blockers"`
	// Outcome is planned, unchanged, applied or refused.
	Outcome  string    `json:"outcome"`
	Approval *Approval `json:"approval,omitempty"`
	// Verified is set once what was written has been read back and matched.
	Verified bool `json:"verified,omitempty"`
	// Backup is the folder that holds a copy of everything in Losses.
	Backup string `json:"backup,omitempty"`
}

// Plans is the report of a command that acts on everything in a lock file.
type Plans struct {
	Header
	Plans []*Plan `json:"plans"`
	// Failures lists the packages for which no plan could be made.
	Failures []PlanNote `json:"failures"`
}

// Copy measures what is taken from a source. Unless Complete, the counts are lower bounds.
type Copy struct {
	// Policy is directory-snapshot, nested-filtered-snapshot, archive-contents, npm-tarball, git-tree or stored-snapshot.
	Policy      string `json:"policy"`
	Files       int    `json:"files"`
	Bytes       int64  `json:"bytes"`
	Directories int    `json:"directories"`
	Symlinks    int    `json:"symlinks"`
	Complete    bool   `json:"complete"`
	// StopReason is entry-limit or depth-limit, and null for a complete scan.
	StopReason *string `json:"stopReason"`
	MaxEntries int     `json:"maxEntries"`
	MaxDepth   int     `json:"maxDepth"`
	// Excluded lists what the filter for a destination inside the source left out.
	Excluded []string `json:"excluded"`
	// Development lists the folders, such as node_modules, that are copied and would not be published.
	Development []string `json:"development"`
}

// PackedAlternative says how to install what npm would publish in place of a whole folder.
// Run Pack in Cwd, and put the file name that it prints for Placeholder in Install.
type PackedAlternative struct {
	Cwd         string   `json:"cwd"`
	Pack        []string `json:"pack"`
	Install     []string `json:"install"`
	Placeholder string   `json:"placeholder"`
}

// PlanTarget is a folder or file that an install owns.
type PlanTarget struct {
	Path  string   `json:"path"`
	Hosts []string `json:"hosts"`
	// Kind is skill, plugin, marketplace or tree.
	Kind   string `json:"kind"`
	Digest string `json:"digest"`
}

// PlanWrite is a change to one file or link.
type PlanWrite struct {
	Path   string `json:"path"`
	Action string `json:"action"` // create, replace or remove
}

// PlanHold is a plugin or a server at one release.
type PlanHold struct {
	Name    string `json:"name"`
	Kind    string `json:"kind"` // plugin or mcp-server
	Host    string `json:"host"`
	Version string `json:"version"`
	Digest  string `json:"digest"`
}

// SettingChange is a change to one key of a host's settings. Its value is never reported.
type SettingChange struct {
	Host   string   `json:"host"`
	Path   string   `json:"path"`
	Key    []string `json:"key"`
	Action string   `json:"action"` // create, replace or remove
}

// Loss is something at a destination that applying a plan would destroy.
type Loss struct {
	Path  string `json:"path"`
	State string `json:"state"` // modified, mode, added or namesake
}

// PlanNote is one finding of a plan.
type PlanNote struct {
	Code   string `json:"code"`
	Host   string `json:"host,omitempty"`
	Path   string `json:"path,omitempty"`
	Detail string `json:"detail"`
}

// Approval records that a plan was accepted.
type Approval struct {
	Class Class `json:"class"` // always decided
	// By is prompt, flag or policy.
	By     string `json:"by"`
	Digest string `json:"digest"` // of the subject
	Time   string `json:"time"`
	Forced bool   `json:"forced,omitempty"`
	// Policies holds the digest of each policy file that was in force.
	Policies []string `json:"policies"`
}

// ImpactField is one part of an impact report. No items means "none" only if it is complete.
type ImpactField[T any] struct {
	Class        Class        `json:"class"`
	Completeness Completeness `json:"completeness"`
	// Reason says why the field is not complete.
	Reason string `json:"reason,omitempty"`
	Items  []T    `json:"items"`
}

// Impact says what an installation brings with it.
type Impact struct {
	Family       Family                         `json:"family,omitempty"`
	Identity     ImpactField[Subject]           `json:"identity"`
	Dependencies ImpactField[PackageDependency] `json:"dependencies"`
	// Scripts are those that a package manager would run. waybill runs none.
	Scripts      ImpactField[InstallScript] `json:"scripts"`
	Capabilities ImpactField[Capability]    `json:"capabilities"`
	// Permissions are the contracts and the permissions, with their scopes, that a plugin for DSH asks for.
	Permissions   ImpactField[Scoped]    `json:"permissions,omitzero"`
	Contributions ImpactField[Component] `json:"contributions"`
	// Services are the servers that it provides, and Subscriptions the events that it hooks.
	Services      ImpactField[Scoped] `json:"services"`
	Subscriptions ImpactField[Scoped] `json:"subscriptions"`
	// Records are the lock entries and host settings that change.
	Records       ImpactField[Scoped]   `json:"records"`
	Files         ImpactField[Scoped]   `json:"files"`
	Storage       ImpactField[Scoped]   `json:"storage"`
	Origins       ImpactField[Scoped]   `json:"origins"`
	Processes     ImpactField[Scoped]   `json:"processes"`
	Secrets       ImpactField[Scoped]   `json:"secrets"`
	Conflicts     ImpactField[PlanNote] `json:"conflicts"`
	Choices       ImpactField[PlanNote] `json:"choices"`
	Unsupported   ImpactField[PlanNote] `json:"unsupported"`
	Restarts      ImpactField[PlanNote] `json:"restarts"`
	LegacyEffects ImpactField[PlanNote] `json:"legacyEffects"`
	Warnings      []Warning             `json:"warnings"`
	Gaps          []Gap                 `json:"gaps"`
	Coverage      Coverage              `json:"coverage"`
}

// Scoped names something within a scope that is the same on every machine.
type Scoped struct {
	Scope string `json:"scope"`
	// Name is empty when it is known only at run time.
	Name   string `json:"name"`
	Action string `json:"action,omitempty"`
	When   When   `json:"when,omitempty"`
}

// PackageDependency is a package that is installed along with the subject.
type PackageDependency struct {
	Name string `json:"name"`
	// Version is empty when it could not be resolved.
	Version       string `json:"version"`
	Direct        bool   `json:"direct"`
	Optional      bool   `json:"optional,omitempty"`
	InstallScript bool   `json:"installScript"`
	// NativeMarkers lists the signs of a native addon in the package's metadata.
	NativeMarkers []string `json:"nativeMarkers"`
	From          string   `json:"from"` // lockfile, registry or manifest
}

// InstallScript is a lifecycle script of the subject or of a dependency.
type InstallScript struct {
	Package string    `json:"package"`
	Name    string    `json:"name"`
	At      *Location `json:"at,omitempty"`
}
