package script

import (
	"slices"

	"github.com/waybill-dev/waybill/internal/code/value"
)

// namesTilde reports whether a function is short and holds the string "~" or "~/", as one that expands it does.
func (u *unit) namesTilde(f *function) bool {
	const longest = 120
	body := u.inside(f.body)
	if f.parameters.empty() || body.hi-body.lo > longest {
		return false
	}
	for i := body.lo; i < body.hi; i++ {
		if u.kind(i) == tString && len(u.word(i)) <= len(`"~/"`) && (u.stringAt(i) == "~" || u.stringAt(i) == "~/") {
			return true
		}
	}
	return false
}

// withoutExpansions drops the home folder from the result of a function that otherwise returns its argument.
// A "~" in the argument already means that folder, and without one those branches are not taken.
func withoutExpansions(result, argument value.Value) value.Value {
	if len(argument) == 0 || len(value.Union(result, argument)) > len(result) {
		return result
	}
	return value.Union(argument, result.Without(func(a *value.Alt) bool {
		return len(a.Parts) > 0 && a.Parts[0].Kind == value.Home && !slices.ContainsFunc(a.Parts[1:], func(part value.Part) bool {
			return part.Kind == value.Text && part.Text != "/"
		})
	}))
}
