package evidence

import "strings"

// Finding is one consequence of an update, said once however many components share it.
type Finding struct {
	Topic Topic `json:"topic"`
	// Says is a sentence in waybill's own words, which Targets, the subject's names, complete.
	Says    string   `json:"says"`
	Targets []string `json:"targets"`
	Package string   `json:"package"`
	Hosts   []string `json:"hosts"`
	When    When     `json:"when"`
	Class   Class    `json:"class"`
	At      Location `json:"at"`
	Side    Side     `json:"side"`
	// Components lists the ids of those that bring it, and New is set if the update adds them all.
	Components []string `json:"components"`
	New        bool     `json:"new,omitempty"`
	// Changes and Gaps hold the facts behind it, as indexes into the review's lists.
	Changes []int `json:"changes"`
	Gaps    []int `json:"gaps"`
	Aside   Aside `json:"aside,omitempty"`
}

// String gives the whole sentence.
func (f Finding) String() string {
	return strings.TrimSpace(f.Says + " " + strings.Join(f.Targets, ", "))
}

// Topic is what a finding is about. Topics give an order, and are no score.
type Topic string

// The topics.
const (
	TopicOutflow     Topic = "outflow"     // data leaves the machine, or downloaded code is run
	TopicCredential  Topic = "credential"  // a credential is touched
	TopicPersistence Topic = "persistence" // an agent's settings, shell start-up files and the like
	TopicPermission  Topic = "permission"  // a wider grant, or a restriction lifted
	TopicUnasked     Topic = "unasked"     // something new runs with no one asked
	TopicReach       Topic = "reach"       // a new host, program, dependency or tool, or another change in what it reaches
	TopicUnread      Topic = "unread"      // new code that was not read
)

// Topics lists the topics in the order in which a review gives them.
func Topics() []Topic {
	return []Topic{TopicOutflow, TopicCredential, TopicPersistence, TopicPermission, TopicUnasked, TopicReach, TopicUnread}
}

// Shift refines a change. It decides how the change is worded, and nothing for a gate.
type Shift string

// The shifts.
const (
	Pinned          Shift = "pinned"             // a package that was fetched at its latest has a version
	PinnedAtRunTime Shift = "pinned-at-run-time" // and that version is worked out as it runs
	Unpinned        Shift = "unpinned"           // a package that had a version has none
	Redirected      Shift = "redirected"         // the user chose the address before too, in another place
	Replaced        Shift = "replaced"           // one like it takes its place, as when a state file is renamed
	Beside          Shift = "beside"             // it wrote in that part of the project before
	Demoted         Shift = "demoted"            // it still happens, at a lower rank
	SettingsDropped Shift = "settings-dropped"   // a configuration file of the user's is no longer read
	NoRefusalSeen   Shift = "no-refusal-seen"    // a hook that goes could have refused something only in what was not read
	NewText         Shift = "new-text"           // a hook whose output the model reads seems to print new sentences
	NewHost         Shift = "new-host"           // a component is added only for hosts that the package did not ship for
	ApproverEdited  Shift = "approver-edited"    // the script of a hook that could approve a tool call has changed
)

// Aside says why something is folded away for a reader. It never lets anything through a gate.
type Aside string

// The reasons to fold.
const (
	ForOtherHosts   Aside = "other-hosts"  // none of the reader's hosts loads it
	ForContributors Aside = "contributors" // it loads in a clone, and not in an installation
	NotLoaded       Aside = "not-loaded"   // nothing loads it
	Familiar        Aside = "familiar"     // the package could do it before, still can, or gains it at a higher rank too
	Routine         Aside = "routine"      // it is too ordinary to show
)

// Reader is whom a review's findings are ordered for. The zero value is someone who installs the package for every host.
type Reader struct {
	Hosts []string `json:"hosts,omitempty"`
	// InClone is set for someone who works in the repository, and so gets its own agent configuration.
	InClone bool `json:"inClone,omitempty"`
}

// Wording says how a page of instructions reads differently.
type Wording struct {
	// Edits holds the most telling first, and More counts those that are left out.
	Edits []Edit `json:"edits"`
	More  int    `json:"more,omitempty"`
	// Moved counts the sentences that came from another changed page or went to one.
	Moved int `json:"moved,omitempty"`
}

// Logic says how a script works differently, going by the look of its lines. It is a selection, and no proof of what did not change.
type Logic struct {
	// Functions holds the functions and tables that changed, those with the most changed lines first.
	Functions []FunctionChange `json:"functions,omitempty"`
	// Edits holds the most telling first. More counts the changed lines that are left out, and Moved those that only have another place or indentation.
	Edits []Edit `json:"edits"`
	More  int    `json:"more,omitempty"`
	Moved int    `json:"moved,omitempty"`
	// OnlyComments is set if every changed line looks like a comment.
	OnlyComments bool `json:"onlyComments,omitempty"`
	// Source is a changed file that a bundle was built from, as the bundle names it, and SourceComment the most telling comment that it gains. Both are excerpts.
	Source        string `json:"source,omitempty"`
	SourceComment string `json:"sourceComment,omitempty"`
}

// Origin is the line that brings a gain, with the function that holds it and a comment above it. All are excerpts.
type Origin struct {
	Text     string `json:"text"`
	Function string `json:"function,omitempty"`
	Comment  string `json:"comment,omitempty"`
}

// FunctionChange is a function or a table that a script gains, loses or changes.
type FunctionChange struct {
	Change Delta `json:"change"`
	// Line is as for an Edit. Name is present only when excerpts were asked for.
	Line int    `json:"line"`
	Name string `json:"name,omitempty"`
}

// Edit is a sentence, heading or line of code that a page or a script gains, loses or words differently.
type Edit struct {
	Change Delta `json:"change"`
	// Kind is address, command, prohibition, order, heading or text in a page,
	// and decision, condition, value, message, effect, comment or code in a script.
	Kind string `json:"kind"`
	// Line is in the old version for a removal, and otherwise in the new.
	Line int `json:"line"`
	// Before and After are masked source text, present only when excerpts were asked for.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Section is the heading under which it stands in a page, and an excerpt too.
	Section string `json:"section,omitempty"`
	// Order is its place, from 1, when a script's edits are read passage by passage.
	Order int `json:"order,omitempty"`
}

// Release is an entry of the package's changelog. It is the author's word, and nothing checks it.
type Release struct {
	Package string   `json:"package"`
	Version string   `json:"version"`
	Class   Class    `json:"class"`
	At      Location `json:"at"`
	// Notes holds the first sentence of each item, masked, and only when excerpts were asked for.
	// Security fixes come first, then breaking changes.
	Notes []string `json:"notes,omitempty"`
	// Leads is set for the entry whose first note says most of a package's update.
	Leads bool `json:"leads,omitempty"`
}
