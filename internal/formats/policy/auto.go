package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/waybill-dev/waybill/evidence"
)

// Auto says which updates of held plugins and servers need no one's approval.
type Auto struct {
	// MinAge is how long a release must have been known, such as "3d" or "12h".
	MinAge string `toml:"min-age"`
	// FailOn is the lowest rank at which a change or a gap keeps an update waiting.
	FailOn evidence.When `toml:"fail-on"`
	// Sources, if set, leaves every other source waiting.
	Sources []string `toml:"sources"`

	age time.Duration
}

func (a *Auto) parse() (err error) {
	if days, inDays := strings.CutSuffix(a.MinAge, "d"); inDays {
		var count uint64
		count, err = strconv.ParseUint(days, 10, 16)
		a.age = time.Duration(count) * 24 * time.Hour
	} else {
		a.age, err = time.ParseDuration(a.MinAge)
	}
	if err != nil || a.age < 0 {
		return fmt.Errorf(`auto.min-age is %q; give an age such as "3d", "12h" or "0d"`, a.MinAge)
	}
	if a.FailOn = cmp.Or(a.FailOn, evidence.Instructed); a.FailOn.Rank() == 0 {
		return fmt.Errorf("auto.fail-on: %q is not a rank; choose from %v", a.FailOn, evidence.Ranks())
	}
	return nil
}

// HasAuto reports whether any policy lets updates through.
func (s Set) HasAuto() bool {
	return slices.ContainsFunc(s, func(p *Policy) bool { return p.Auto != nil })
}

// Auto returns the strictest terms on which an update passes by itself, given the spellings of each source that it comes from.
func (s Set) Auto(sources ...[]string) (age time.Duration, failOn evidence.When, allowed bool) {
	failOn = evidence.Install
	for _, p := range s {
		if p.Auto == nil {
			continue
		}
		if p.Auto.Sources != nil && slices.ContainsFunc(sources, func(spellings []string) bool { return !slices.ContainsFunc(p.Auto.Sources, matcher(spellings)) }) {
			return 0, failOn, false
		}
		if age = max(age, p.Auto.age); failOn.AtLeast(p.Auto.FailOn) {
			failOn = p.Auto.FailOn
		}
	}
	return age, failOn, s.HasAuto()
}
