// Package policy reads the files that deny sources, ranks and capabilities.
// Every file in force applies, so one can only add to what another denies.
package policy

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/dirs"
	"github.com/waybill-dev/waybill/internal/base/document"
	"github.com/waybill-dev/waybill/internal/base/ondisk"
	"github.com/waybill-dev/waybill/internal/base/reason"
)

// FileName is the policy's name in a project, and Version its newest format.
const (
	FileName = "waybill-policy.toml"
	Version  = 1
)

// Policy is one file.
type Policy struct {
	Version int `toml:"version"`
	Allow   struct {
		// Sources, if set, denies every source that it does not match.
		Sources []string `toml:"sources"`
	} `toml:"allow"`
	Deny struct {
		Sources []string `toml:"sources"`
		// Ranks denies whatever runs at or above one of them.
		Ranks []evidence.When `toml:"ranks"`
		// Capabilities holds KIND or KIND:PATTERN.
		Capabilities []string `toml:"capabilities"`
	} `toml:"deny"`
	Auto *Auto `toml:"auto"`

	name, digest string
	rules        []rule
}

// Set is the policies in force.
type Set []*Policy

// Load reads the user's policy, those in a project's folder and above it, and any that are named, which must exist.
func Load(project string, named []string) (Set, error) {
	paths := slices.Clone(named)
	if config, err := dirs.Config(); err == nil {
		paths = append(paths, filepath.Join(config, "policy.toml"))
	}
	for folder, below := project, ""; folder != below; folder, below = filepath.Dir(folder), folder {
		paths = append(paths, filepath.Join(folder, FileName))
	}
	var set Set
	for i, path := range paths {
		read := ondisk.ReadFile
		if i < len(named) {
			read = os.ReadFile // the user may give a pipe
		}
		data, err := read(path)
		if errors.Is(err, fs.ErrNotExist) && i >= len(named) {
			continue
		}
		p := &Policy{name: filepath.Base(path), digest: fmt.Sprintf("sha256:%x", sha256.Sum256(data))}
		if err == nil {
			err = p.parse(data)
		}
		if err != nil {
			return nil, fmt.Errorf("policy %s: %w", dirs.Shorten(path), err)
		}
		set = append(set, p)
	}
	return set, nil
}

func (p *Policy) parse(data []byte) error {
	if err := document.DecodeOwnTOML(data, Version, p); err != nil {
		return err
	}
	for _, rank := range p.Deny.Ranks {
		if rank.Rank() == 0 {
			return fmt.Errorf("%q is not a rank; choose from %v", rank, evidence.Ranks())
		}
	}
	for _, written := range p.Deny.Capabilities {
		r, err := parseRule(written)
		if err != nil {
			return err
		}
		p.rules = append(p.rules, r)
	}
	sources := [][]string{p.Allow.Sources, p.Deny.Sources}
	if p.Auto != nil {
		if err := p.Auto.parse(); err != nil {
			return err
		}
		sources = append(sources, p.Auto.Sources)
	}
	for _, patterns := range sources {
		for i, written := range patterns {
			var err error
			if patterns[i], err = readSource(written); err != nil {
				return fmt.Errorf("the source %q: %w", written, err)
			}
		}
	}
	return nil
}

// Parse reads a project's policy from somewhere other than its folder, such as a commit.
func Parse(data []byte) (Set, error) {
	p := &Policy{name: FileName}
	if err := p.parse(data); err != nil {
		return nil, fmt.Errorf("%s: %w", FileName, err)
	}
	return Set{p}, nil
}

// Digests identifies the files.
func (s Set) Digests() []string {
	digests := []string{}
	for _, p := range s {
		digests = append(digests, p.digest)
	}
	return digests
}

// matcher returns a test of whether a pattern names a source by any of its spellings.
func matcher(spellings []string) func(pattern string) bool {
	return func(pattern string) bool {
		return slices.ContainsFunc(spellings, func(text string) bool { return match(strings.ToLower(pattern), strings.ToLower(text)) })
	}
}

// CheckSource returns an error if a source, known by any of its spellings, is denied.
func (s Set) CheckSource(spellings []string) error {
	matches := matcher(spellings)
	for _, p := range s {
		if i := slices.IndexFunc(p.Deny.Sources, matches); i >= 0 {
			return fmt.Errorf("the policy %s denies sources that match %q", p.name, p.Deny.Sources[i])
		}
		if p.Allow.Sources != nil && !slices.ContainsFunc(p.Allow.Sources, matches) {
			return fmt.Errorf("the policy %s denies every source but those it allows, and this is not among them", p.name)
		}
	}
	return nil
}

// Check returns what the policies deny in an impact report. What could hide a
// denied thing is denied too: a target that is not known, or a gap in what runs.
func (s Set) Check(impact *evidence.Impact) []evidence.PlanNote {
	var denials []evidence.PlanNote
	for _, p := range s {
		deny := func(at evidence.Location, format string, args ...any) {
			denials = append(denials, evidence.PlanNote{Code: "policy-denied", Path: at.String(), Detail: p.name + " denies " + fmt.Sprintf(format, args...)})
		}
		for _, rank := range p.Deny.Ranks {
			if i := slices.IndexFunc(impact.Contributions.Items, func(c evidence.Component) bool { return c.When.AtLeast(rank) }); i >= 0 {
				c := impact.Contributions.Items[i]
				deny(c.At, "the rank %s: %s %s is %s", rank, c.Kind, c.Name, c.When)
			} else if i := slices.IndexFunc(impact.Capabilities.Items, func(c evidence.Capability) bool { return c.When.AtLeast(rank) }); i >= 0 {
				c := impact.Capabilities.Items[i]
				deny(c.At, "the rank %s: %s %s is %s", rank, c.Kind, c.Target, c.When)
			} else if gap, found := gapAt(impact, rank); found {
				deny(gap.At, "the rank %s, which a gap (%s) could hide", rank, gap.Code)
			}
		}
		for _, c := range impact.Capabilities.Items {
			if why := p.checkLaunch(c); why != "" {
				deny(c.At, "%s", why)
			}
		}
		for _, rule := range p.rules {
			if i := slices.IndexFunc(impact.Capabilities.Items, func(c evidence.Capability) bool {
				return rule.covers(c) && (rule.pattern == "" || !isUsersRegistry(c, impact))
			}); i >= 0 {
				c := impact.Capabilities.Items[i]
				deny(c.At, "%s: it can %s", rule.written, describe(c))
			} else if i := slices.IndexFunc(impact.Dependencies.Items, func(d evidence.PackageDependency) bool {
				return rule.covers(evidence.Capability{Kind: evidence.Dependency, Target: d.Name, Certainty: evidence.Literal, When: evidence.Install})
			}); i >= 0 {
				deny(evidence.Location{}, "%s: it depends on %s", rule.written, impact.Dependencies.Items[i].Name)
			} else if gap, found := gapAt(impact, evidence.Invoked); found {
				deny(gap.At, "%s, which a gap (%s) could hide", rule.written, gap.Code)
			}
		}
	}
	return denials
}

func describe(c evidence.Capability) string {
	if c.Flow != nil {
		return "pass " + c.Target
	}
	if c.Certainty == evidence.Literal {
		return "use " + string(c.Kind) + " " + c.Target
	}
	return "use " + string(c.Kind) + " with a target that is not fully known"
}

func gapAt(impact *evidence.Impact, rank evidence.When) (evidence.Gap, bool) {
	for _, gap := range impact.Gaps {
		// What a tool does is read, whatever it is called.
		if gap.When.AtLeast(rank) && gap.Code != string(reason.ToolsNotListed) {
			return gap, true
		}
	}
	return evidence.Gap{}, false
}
