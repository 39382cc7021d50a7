package evidence

// Review says what changes between two subjects.
type Review struct {
	Header
	Before Subject `json:"before"`
	After  Subject `json:"after"`
	// Hosts lists the hosts that read either side.
	Hosts []string `json:"hosts"`
	// Findings holds the consequences of the update, in the order in which Reader should see them.
	Findings []Finding `json:"findings,omitzero"`
	Reader   Reader    `json:"reader,omitzero"`
	// Versions gives the new version of each package that declares one.
	Versions map[string]string `json:"versions,omitempty"`
	// Changelog holds the author's entries for the versions in between.
	Changelog []Release    `json:"changelog,omitempty"`
	Changes   []Change     `json:"changes"`
	Files     []FileChange `json:"files"`
	// Warnings holds only those that the update brings.
	Warnings []Warning   `json:"warnings"`
	Gaps     []ReviewGap `json:"gaps"`
	Coverage Coverage    `json:"coverage"`
	// Moved lists the packages that are fetched for both sides or for one, and are not the same on both.
	Moved []MovedPackage `json:"moved,omitempty"`
	// Pins lists the remote packages whose pins differ, if pins were followed.
	Pins []Pin `json:"pins,omitempty"`
	// Gate is set in a review against a git base that has a rank to fail on.
	Gate *Gate `json:"gate,omitempty"`
	// Behaviour is set when both sides were probed.
	Behaviour *Behaviour `json:"behaviour,omitempty"`
}

// MovedPackage is a launched package or a dependency, with its versions. A side that lacks it has none.
// The same version on both sides means other bytes.
type MovedPackage struct {
	Ecosystem string   `json:"ecosystem"`
	Name      string   `json:"name"`
	Before    []string `json:"before"`
	After     []string `json:"after"`
}

// Pin is a remote package that a lock file or a marketplace points to. What changed
// in it is among the review's own changes, files and gaps, under the folder Root.
type Pin struct {
	Name string `json:"name"`
	Root string `json:"root"` // "pin:NAME", which is no folder of the subject
	// At is the entry that points to it.
	At Location `json:"at"`
	// Before is absent for a new entry. Both are absent if Error says why it was not read.
	Before *Subject `json:"before,omitempty"`
	After  *Subject `json:"after,omitempty"`
	Error  string   `json:"error,omitempty"`
}

// Gate is the judgement of a review by the settings of its base.
type Gate struct {
	FailOn When `json:"failOn"`
	// Base is the commit whose settings judged, as --base takes it.
	Base string `json:"base,omitempty"`
	// Outcome is fail for a change or a denial, unknown for a gap alone, and otherwise pass.
	Outcome Outcome `json:"outcome"`
	// Open and Approved count the findings at or above FailOn.
	Open     int `json:"open"`
	Approved int `json:"approved"`
	// Uncounted counts the findings whose approval is only the branch's own word.
	Uncounted int `json:"uncounted,omitempty"`
	// NeedsSignature is set if the base lists signers, and counts no unsigned approval that a branch commits.
	NeedsSignature bool `json:"needsSignature,omitempty"`
	// Denials lists what the base's policy forbids. No approval lifts one.
	Denials []PlanNote `json:"denials"`
	// Excepted counts the findings that a standing exception lets through, and LeftOut the changed files in paths that the base leaves out.
	Excepted int `json:"excepted,omitempty"`
	LeftOut  int `json:"leftOut,omitempty"`
}

// Approvable is a finding that can be approved. It is filled in only in a review against a git base.
type Approvable struct {
	// Digest covers the finding and every file that it is known to involve.
	Digest   string `json:"digest,omitempty"`
	Approved bool   `json:"approved,omitempty"`
	// Approval is set if the approval or the standing exception says more.
	Approval *Consent `json:"approval,omitempty"`
}

// Consent says who let a finding through, at which version of its package, and why. Only a signature proves who.
type Consent struct {
	Version string `json:"version,omitempty"`
	By      string `json:"by,omitempty"`
	Reason  string `json:"reason,omitempty"`
	// Standing is set for an exception, which covers later versions too.
	Standing bool `json:"standing,omitempty"`
}

// Delta says how something differs between two sides.
type Delta string

// The deltas.
const (
	Added        Delta = "added"
	Removed      Delta = "removed"
	Modified     Delta = "modified"
	UnknownDelta Delta = "unknown" // one side could not be read
)

// Side names the subject that a location points into.
type Side string

// The two sides of a review.
const (
	Before Side = "before"
	After  Side = "after"
)

// Change is a difference in a component, or a capability gained or lost. One
// component can change at two ranks: a skill's grants and its text, for example.
type Change struct {
	Change Delta `json:"change"`
	// Kind and Name are the component's, or the capability's kind and target.
	Kind    string   `json:"kind"`
	Name    string   `json:"name"`
	Package string   `json:"package"`
	Hosts   []string `json:"hosts"`
	When    When     `json:"when"`
	Class   Class    `json:"class"`
	At      Location `json:"at"`
	Side    Side     `json:"side"`
	// Fields names what differs in a modified component. Beside its declared
	// fields there are "loads", "event", "instructions" and "files".
	Fields  []string      `json:"fields"`
	Details []FieldChange `json:"details,omitempty"`
	// Components lists the ids of the components concerned, on Side.
	Components []string `json:"components"`
	// Files lists the changed files that the component runs or reads, those of fetched packages included.
	Files []string `json:"files,omitempty"`
	// Capability is set when the change is to a capability.
	Capability *Capability `json:"capability,omitempty"`
	// PackageWide is set when no component on the other side has the capability at this rank.
	PackageWide bool `json:"packageWide,omitempty"`
	// OnlyFor lists the hosts for which that is so, when it is not for the package as a whole.
	OnlyFor []string `json:"onlyFor,omitempty"`
	// Covered is set for a gain that is listed and makes no finding: a grant within one that its page had,
	// or a target that is not known, in a rebuilt bundle that had such targets.
	Covered bool `json:"covered,omitempty"`
	// Shift says how a gain or a loss stands to what the other version does, or what an edit to a hook's script brings.
	Shift Shift `json:"shift,omitempty"`
	// Quotes holds the masked source line of each place in a gain's Via, present only with patches.
	Quotes []string `json:"quotes,omitempty"`
	// Origin is present for the first gains in files that are not generated, when excerpts were asked for.
	Origin *Origin `json:"origin,omitempty"`
	// Narrows is set if it only takes something away, and so holds no gate. Loosens is set if it lifts a restriction.
	Narrows bool `json:"narrows,omitempty"`
	Loosens bool `json:"loosens,omitempty"`
	// InClone marks the repository's own agent configuration, which no installation loads.
	InClone bool  `json:"inClone,omitempty"`
	Aside   Aside `json:"aside,omitempty"`
	// Reason is the code that says why the component does not load.
	Reason  string `json:"reason,omitempty"`
	Matcher string `json:"matcher,omitempty"`
	Excerpt string `json:"excerpt,omitempty"`
	// About is what the author says that a new component or script is for, in its description or at the top of its script. It is an excerpt.
	About string `json:"about,omitempty"`
	// Answers lists what a new hook's script spells out for its host, or a changed one and did not before: approve, block, ask, rewrite or context. It may give others.
	Answers []string `json:"answers,omitempty"`
	// Script is the file that a new hook starts, or a changed one in place of another.
	Script string `json:"script,omitempty"`
	// Prints is the start of the text that NewText stands for. It is an excerpt.
	Prints string `json:"prints,omitempty"`
	Approvable
}

// FieldChange is a difference in one field of a declaration. The values are
// masked source text, present only when excerpts were asked for.
type FieldChange struct {
	Field  string   `json:"field"`
	Change Delta    `json:"change"`
	At     Location `json:"at"`
	Before string   `json:"before,omitempty"`
	After  string   `json:"after,omitempty"`
	// FollowsRename is set if it differs only in the paths of files that were renamed.
	FollowsRename bool `json:"followsRename,omitempty"`
	// Slight is set if it only spells a variable in another way, labels a file, or says how a hook is shown or how long it may take.
	Slight bool `json:"slight,omitempty"`
}

// FileChange is a difference in one file. A rename is a removal and an addition that name each other.
type FileChange struct {
	Path   string `json:"path"`
	Change Delta  `json:"change"`
	When   When   `json:"when"`
	// WhenBefore is set when the update moves the file to another rank.
	WhenBefore When `json:"whenBefore,omitempty"`
	// Aspects lists what differs in a modified or renamed file: content, line-endings, mode, type or target.
	Aspects       []string `json:"aspects,omitempty"`
	RenamedFrom   string   `json:"renamedFrom,omitempty"`
	RenamedTo     string   `json:"renamedTo,omitempty"`
	ModeBefore    string   `json:"modeBefore,omitempty"`
	ModeAfter     string   `json:"modeAfter,omitempty"`
	Documentation bool     `json:"documentation,omitempty"`
	Withheld      bool     `json:"withheld,omitempty"`
	// VersionOnly marks a manifest in which only its own version differs. That is no change to what reads it.
	VersionOnly bool `json:"versionOnly,omitempty"`
	// Respelled marks a declaration that only spells variables in another way. It holds a gate all the same.
	Respelled bool `json:"respelled,omitempty"`
	// Generated marks a bundle, a lock file or the like, going by its name and the length of its lines.
	Generated bool `json:"generated,omitempty"`
	// Wording is set for a page that a model is given to read.
	Wording *Wording `json:"wording,omitempty"`
	// Logic is set for a script that runs, and for other text that one reads, unless it is generated.
	Logic *Logic `json:"logic,omitempty"`
	// NativeBefore and Native describe each side that is an executable or a native library.
	NativeBefore *Native `json:"nativeBefore,omitempty"`
	Native       *Native `json:"native,omitempty"`
	// Lines is set for text that something runs or reads.
	Lines *LineCount `json:"lines,omitempty"`
	// Edit holds the changed lines of a script in which only a few are, each after its "+" or "-". It is an excerpt.
	Edit []string `json:"edit,omitempty"`
	// Patch is a unified diff with secrets masked, present only when asked for.
	Patch string `json:"patch,omitempty"`
	Approvable
}

// LineCount is the size of a difference in text.
type LineCount struct {
	Added   int `json:"added"`
	Removed int `json:"removed"`
}

// ReviewGap is a gap on either side of a review.
type ReviewGap struct {
	Gap
	Package string `json:"package"`
	Side    Side   `json:"side"`
	// Status is new, changed (its file, or one of Files), unchanged or gone.
	Status string `json:"status"`
	// Files lists the changed files that what was not read could load, and that no other finding of this rank names.
	Files []string `json:"files,omitempty"`
	// InClone and Aside are as for a Change.
	InClone bool  `json:"inClone,omitempty"`
	Aside   Aside `json:"aside,omitempty"`
	Approvable
}

// Fresh reports whether the update brings the gap or changes what it hides.
func (g ReviewGap) Fresh() bool { return g.Status == "new" || g.Status == "changed" }
