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
	given := options{operands: args}
	if given.readFlags(valued) || !slices.ContainsFunc(given.operands, isOption) {
		given.operands = slices.Clip(given.operands)
		return given
	}
	operands := make([]value.Value, 0, len(given.operands))
	for ended := false; !ended && len(given.operands) > 0; ended = given.readFlags(valued) {
		operands, given.operands = append(operands, given.operands[0]), given.operands[1:]
	}
	return options{given.flags, append(operands, given.operands...)}
}

// leadingOptions reads options up to the first operand, as a program does that starts another.
func leadingOptions(args []value.Value, valued string) options {
	given := options{operands: args}
	given.readFlags(valued)
	return given
}

// readFlags takes the options with which the operands start, and reports whether "--" ended them.
func (o *options) readFlags(valued string) (ended bool) {
	for len(o.operands) > 0 && isOption(o.operands[0]) {
		arg, text := o.operands[0], o.operands[0].Prefix()
		o.operands = o.operands[1:]
		name, _, hasValue := strings.Cut(text, "=")
		switch isLong := strings.HasPrefix(text, "--") || len(name) > 2 && oneOf(name, valued); {
		case isLong && hasValue:
			o.add(name, arg.After(len(name)+1))
		case isLong && oneOf(name, valued):
			o.addWithNext(name)
		case isLong:
			o.add(name, nil)
		default:
			o.readCluster(arg, valued)
		}
		if name == "--" {
			return true
		}
	}
	return false
}

// readCluster takes letters up to the first that has a value, which is the rest of the word or else the next.
func (o *options) readCluster(arg value.Value, valued string) {
	text := arg.Prefix()
	for i := 1; i < min(len(text), maxCluster); i++ {
		switch name := shortOption(text[i]); {
		case !oneOf(name, valued):
			o.add(name, nil)
		case arg.Text() == text[:i+1]:
			o.addWithNext(name)
		default:
			o.add(name, arg.After(i+1))
			return
		}
	}
}

func (o *options) add(name string, v value.Value) {
	if o.flags == nil {
		o.flags = make([]flag, 0, min(2+len(o.operands)/2, 8))
	}
	o.flags = append(o.flags, flag{name, v})
}

func (o *options) addWithNext(name string) {
	o.add(name, nth(o.operands, 0))
	o.operands = after(o.operands, 1)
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
