package evidence

// Verification says whether files are the ones that were published or recorded.
type Verification struct {
	Header
	// Subject is the target as it was read. It is absent when only installs were compared.
	Subject *Subject `json:"subject,omitempty"`
	// Outcome is match, differs or nothing-to-verify, which is neither a pass nor a failure.
	Outcome string `json:"outcome"`
	// Reason says why there is nothing to verify, or why a signature fails the verification.
	Reason string `json:"reason,omitempty"`
	// Signature is the weakest among the packages: valid, unchecked, absent or invalid. Only a pinned key makes it valid.
	Signature string `json:"signature"`
	// Signer is the fingerprint of the pinned key, or the name in the certificate, behind a valid signature.
	Signer      string         `json:"signer,omitempty"`
	Trees       []VerifiedTree `json:"trees"`
	Differences []Difference   `json:"differences"`
	// NotCompared lists what is there and was left out of the comparison.
	NotCompared []PlanNote `json:"notCompared"`
	// Proves and DoesNotProve are set for a match.
	Proves       string `json:"proves,omitempty"`
	DoesNotProve string `json:"doesNotProve,omitempty"`
}

// VerifiedTree is one package or installed folder that was looked at.
type VerifiedTree struct {
	// Path is relative to the target for a package, and as in a Plan for an install.
	Path string `json:"path"`
	Kind string `json:"kind"` // package or install
	// Basis is what it was compared with: manifest, oms, source, lock, commit or install-copy.
	Basis string `json:"basis"`
	// Mode is bytes, relaxed (bytes, but for declared fields and rewrites), presence or none.
	Mode string `json:"mode"`
	// Outcome is match, differs or not-compared.
	Outcome   string `json:"outcome"`
	Files     int    `json:"files"`
	Signature string `json:"signature,omitempty"`
	Class     Class  `json:"class"`
}

// Difference is one way in which a file departs from what it is compared with.
type Difference struct {
	Path string `json:"path"`
	// State is modified, missing, extra, mode, line-endings, or unreadable when it cannot be told.
	State  string `json:"state"`
	Detail string `json:"detail,omitempty"`
	Class  Class  `json:"class"`
}

// Diagnosis is the report of doctor: everything installed, with three separate verdicts for each.
type Diagnosis struct {
	Header
	Installs     []Installed  `json:"installs"`
	UpdateTotals UpdateTotals `json:"updateTotals"`
	// KnownUpdates counts the checked installs that are stale.
	KnownUpdates int `json:"knownUpdates"`
	// UpdateCoverage is full only if every install was checked, and otherwise partial.
	UpdateCoverage string     `json:"updateCoverage"`
	Leftovers      []Leftover `json:"leftovers"`
}

// Installed is one skill, plugin or server where one host finds it.
type Installed struct {
	Name string `json:"name"`
	// Kind is skill, plugin, mcp-server, hook, files, or record for a lock or settings file that could not be read or is ignored.
	Kind    string `json:"kind"`
	Host    string `json:"host"`
	Scope   string `json:"scope"` // project, user or system
	Version string `json:"version,omitempty"`
	// Path is that of the copy that the host runs, written as in a Plan.
	Path string `json:"path"`
	// Installer is waybill, skills, gh, apm, a host's name, or none.
	Installer string `json:"installer"`
	Source    string `json:"source,omitempty"`
	// Digest is of the files as they are now.
	Digest string `json:"digest,omitempty"`
	Class  Class  `json:"class"`

	// Integrity is match, line-endings, differs or unknown, against Basis, which is as in a VerifiedTree.
	Integrity       string       `json:"integrity"`
	Basis           string       `json:"basis,omitempty"`
	IntegrityReason string       `json:"integrityReason,omitempty"`
	Differences     []Difference `json:"differences"`
	// Accepted is set when the user accepted exactly this drift.
	Accepted bool `json:"accepted,omitempty"`

	// Activation is enabled, disabled, shadowed, will-not-load or unknown, as far as configuration shows.
	Activation       string `json:"activation"`
	ActivationReason string `json:"activationReason,omitempty"`

	// Update is checked, skipped-unmanaged, skipped-unsupported-source, failed, not-checked or not-applicable.
	Update string `json:"update"`
	// Freshness is current, stale or pinned only after a check. Otherwise it is floating or unknown.
	Freshness string `json:"freshness"`
	// Newer is the version, tag or branch that a pin keeps it from.
	Newer        string `json:"newer,omitempty"`
	UpdateReason string `json:"updateReason,omitempty"`
	// Upstream lists how the source now departs from what was installed.
	Upstream []Difference `json:"upstream"`

	// Hold is set if waybill was asked to keep it on approved bytes.
	Hold *Hold `json:"hold,omitempty"`

	Remedies []Remedy `json:"remedies"`
}

// Hold says whether an install is still kept on the release that was approved.
type Hold struct {
	// State is held, displaced (the host may run something else) or missing (the held copy has gone).
	State  string `json:"state"`
	Reason string `json:"reason,omitempty"`
	// Digest identifies the approved release with all that it launches, and Next the one that is waiting or was skipped.
	Digest string `json:"digest"`
	Next   string `json:"next,omitempty"`
	// FirstSeen is when review or update first found Next.
	FirstSeen string `json:"firstSeen,omitempty"`
	Skipped   bool   `json:"skipped,omitempty"`
}

// Remedy is the command that mends a finding. waybill never runs it.
type Remedy struct {
	For     string `json:"for"` // integrity, activation, update or hold
	Command string `json:"command"`
}

// UpdateTotals counts installs by what became of their update check.
type UpdateTotals struct {
	Checked                  int `json:"checked"`
	SkippedUnmanaged         int `json:"skippedUnmanaged"`
	SkippedUnsupportedSource int `json:"skippedUnsupportedSource"`
	Failed                   int `json:"failed"`
	NotChecked               int `json:"notChecked"`
}

// Leftover is a folder that no host loads any more.
type Leftover struct {
	Path string `json:"path"`
	// Kind is replaced-version, temporary, plugin-data or backup.
	Kind    string `json:"kind"`
	Bytes   int64  `json:"bytes"`
	Command string `json:"command"`
}

// InstalledReview says, for what is installed, what changed since the last look and what is waiting.
type InstalledReview struct {
	Header
	// LastLook is the time of the previous review, and is absent on the first.
	LastLook string            `json:"lastLook,omitempty"`
	Installs []ReviewedInstall `json:"installs"`
	// Gone names what was there at the last look and is no longer.
	Gone           []string     `json:"gone"`
	UpdateTotals   UpdateTotals `json:"updateTotals"`
	UpdateCoverage string       `json:"updateCoverage"`
}

// ReviewedInstall is an install with its reviews. Its local drift is in Differences, and in neither review.
type ReviewedInstall struct {
	Installed
	// Seen is first (nothing to compare with), new, unchanged, changed or unknown.
	Seen string `json:"seen"`
	// Changed is the review from the last look, or from the version that the host replaced.
	Changed *Review `json:"changed,omitempty"`
	// Waiting is the review from the version that was installed to what its source holds now.
	Waiting *Review `json:"waiting,omitempty"`
	// Drift is the review from the version that was installed to the copy that the host runs, unless that was accepted.
	Drift *Review `json:"drift,omitempty"`
	// Earlier is the last change that a look showed. It is given for an install that is asked for by name and has not changed since.
	Earlier *Review `json:"earlier,omitempty"`
	// DependenciesChanged is set if node_modules is not as at the last look. No copy of it is kept to say how.
	DependenciesChanged bool `json:"dependenciesChanged,omitempty"`
	// Unresolved says why it is not known whether the packages that it launches have moved since the last look.
	Unresolved string `json:"unresolved,omitempty"`
	// Note says why a review is lacking, or what it starts from.
	Note string `json:"note,omitempty"`
}

// Attestation says who signed a report. Whether to trust them is a separate matter.
type Attestation struct {
	// Signature is valid or invalid, by the key that Signer names.
	Signature string `json:"signature"`
	// Signer is the key's fingerprint, as ssh-keygen -l writes it.
	Signer string `json:"signer"`
	// Trust is pinned, not-pinned (another key is) or undecided (none is).
	Trust string `json:"trust"`
}

// SignerCheck is what can be said of a signed report without its subject at hand.
type SignerCheck struct {
	Header
	Attestation Attestation `json:"attestation"`
}
