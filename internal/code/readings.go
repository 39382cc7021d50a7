package code

import (
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/internal/code/value"
)

// An argument that may be one option or another, or an option or a file, changes how the rest is read.
// So a command is followed in each of its readings, in which the first alternative of an argument shows the sort of all.

// maxReadings bounds the combinations. Past it, each alternative is still in one of them.
const maxReadings = 32

// readings returns lists of arguments in each of which the alternatives of one are all of a sort.
func readings(args []value.Value) [][]value.Value {
	if !slices.ContainsFunc(args, func(arg value.Value) bool { return len(arg) > 1 }) {
		return [][]value.Value{args}
	}
	sorts, count, most := make([][]value.Value, len(args)), 1, 1
	for i, arg := range args {
		sorts[i] = bySort(arg)
		count, most = min(count*len(sorts[i]), maxReadings+1), max(most, len(sorts[i]))
	}
	isAll := count <= maxReadings
	if !isAll {
		count = most
	}
	all := make([][]value.Value, count)
	for reading := range all {
		rest := reading
		for _, choices := range sorts {
			if all[reading] = append(all[reading], choices[rest%len(choices)]); isAll {
				rest /= len(choices)
			}
		}
	}
	return all
}

// bySort groups the alternatives of an argument.
func bySort(arg value.Value) (groups []value.Value) {
	if len(arg) < 2 {
		return []value.Value{arg}
	}
	var sorts []string
	for _, a := range arg {
		i := slices.Index(sorts, sortOf(a))
		if i < 0 {
			i, sorts, groups = len(sorts), append(sorts, sortOf(a)), append(groups, nil)
		}
		groups[i] = append(groups[i], a)
	}
	return groups
}

// sortOf returns as much of a word as can say what it is: an option, a subcommand, a setting, an address, an upload or a device. Paths are of one sort.
func sortOf(a *value.Alt) string {
	text := a.Prefix()
	name, rest, isSetting := strings.Cut(text, "=")
	first, _, _ := strings.Cut(text, "/")
	switch scheme, address, isURL := strings.Cut(text, "://"); {
	case isSetting && !strings.Contains(name, "/"):
		return name + "=" + sortOf(value.String(rest)[0])
	case isURL:
		host, _, _ := strings.Cut(address, "/")
		return scheme + "://" + host
	case strings.HasPrefix(text, "/dev/") || strings.HasPrefix(text, "/proc/"):
		return text
	case first == text || strings.ContainsAny(first, "-@:! "):
		return first
	}
	return ""
}
