package source

import (
	"cmp"
	"strings"

	"deps.dev/util/semver"
)

// pick follows npm: a tag, an exact version, the latest if it is in range, else the highest that is not deprecated.
func (p *packument) pick(wanted string) string {
	if tagged, ok := p.Tags[cmp.Or(wanted, "latest")]; ok {
		return tagged
	}
	if exact := strings.TrimLeft(wanted, "=v"); p.Versions[exact] != nil {
		return exact
	}
	constraint, err := parseRange(wanted)
	if err != nil || wanted == "" {
		return ""
	}
	var best *semver.Version
	bestScore, latest := -1, p.Tags["latest"]
	for number, release := range p.Versions {
		candidate, err := semver.NPM.Parse(number)
		if err != nil || release == nil || candidate.IsWildcard() {
			continue
		}
		score := 0
		if release.Deprecated == nil || release.Deprecated == false || release.Deprecated == "" {
			if score = 1; number == latest {
				score = 2
			}
		}
		// "*" takes the latest even if that is a prerelease.
		if inRange := constraint.MatchVersion(candidate) || wanted == "*" && score == 2; !inRange {
			continue
		}
		if score > bestScore || score == bestScore && candidate.Compare(best) > 0 {
			best, bestScore = candidate, score
		}
	}
	if best == nil {
		return ""
	}
	return best.String()
}

// parseRange spells out "A - B", which the library refuses if B leaves a part open.
func parseRange(text string) (*semver.Constraint, error) {
	alternatives := strings.Split(strings.ReplaceAll(text, ",", " "), "||")
	for i, alternative := range alternatives {
		if from, to, found := strings.Cut(alternative, " - "); found {
			alternatives[i] = ">=" + strings.TrimSpace(from) + " <=" + strings.TrimSpace(to)
		}
	}
	return semver.NPM.ParseConstraint(strings.Join(alternatives, " || "))
}
