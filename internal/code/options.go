package code

import (
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/internal/code/value"
)

// options is a program's arguments, read as getopt reads them.
type options struct {
	flags    []flag
	operands []value.Value
}

type flag struct {
	name  string
	value value.Value
}

// parseOptions reads arguments among which options may stand anywhere. valued lists the options that take a value.
func parseOptions(args []value.Value, valued string) options {
	given := leadingOptions(args, valued)
	if given.ended() || !slices.ContainsFunc(given.operands, isOption) {
		given.operands = slices.Clip(given.operands)
		return given
	}
	for args, given.operands = given.operands, make([]value.Value, 0, len(args)); len(args) > 0; {
		given.operands = append(given.operands, args[0])
		more := leadingOptions(args[1:], valued)
		if given.flags, args = append(given.flags, more.flags...), more.operands; more.ended() {
			given.operands = append(given.operands, args...)
			break
		}
	}
	return given
}

// leadingOptions reads options up to the first operand, as a program does that starts another.
func leadingOptions(args []value.Value, valued string) options {
	var given options
	for len(args) > 0 && isOption(args[0]) && !given.ended() {
		arg, text := args[0], args[0].Prefix()
		args = args[1:]
		take := func(name string, attached value.Value) {
			if attached == nil && oneOf(name, valued) && len(args) > 0 {
				attached, args = nth(args, 0), after(args, 1)
			}
			given.flags = append(given.flags, flag{name, attached})
		}
		name, _, hasValue := strings.Cut(text, "=")
		switch isLong := strings.HasPrefix(text, "--") || len(name) > 2 && oneOf(name, valued); {
		case isLong && hasValue:
			take(name, arg.After(len(name)+1))
		case isLong:
			take(name, nil)
		default:
			for i := 1; i < min(len(text), maxCluster); i++ {
				if name := shortOption(text[i]); oneOf(name, valued) && arg.Text() != text[:i+1] {
					take(name, arg.After(i+1))
					break
				} else {
					take(name, nil)
				}
			}
		}
	}
	given.operands = args
	return given
}

const maxCluster = 16

// shortOption returns "-" and a letter, without allocating.
func shortOption(letter byte) string { return shortOptions[2*int(letter):][:2] }

var shortOptions = func() string {
	var all [512]byte
	for letter := range 256 {
		all[2*letter], all[2*letter+1] = '-', byte(letter)
	}
	return string(all[:])
}()

func isOption(arg value.Value) bool {
	return len(arg) > 0 && !slices.ContainsFunc(arg, func(a *value.Alt) bool {
		return !strings.HasPrefix(a.Prefix(), "-") || a.Prefix() == "-" && len(a.Parts) == 1
	})
}

// ended reports whether the last option says that no more follow.
func (o options) ended() bool { return len(o.flags) > 0 && o.flags[len(o.flags)-1].name == "--" }

// has reports whether any of the options in a list was given.
func (o options) has(names string) bool {
	return slices.ContainsFunc(o.flags, func(f flag) bool { return oneOf(f.name, names) })
}

// values returns the values of the options in a list.
func (o options) values(names string) []value.Value {
	var values []value.Value
	for _, f := range o.flags {
		if f.value != nil && oneOf(f.name, names) {
			values = append(values, f.value)
		}
	}
	return values
}

// word returns an operand's text, or "" if it is absent or not known.
func (o options) word(index int) string { return nth(o.operands, index).Text() }
