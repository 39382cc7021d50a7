package code

import (
	"encoding/base64"
	"regexp"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/code/value"
)

func addTextTools(t programTable) {
	// filter reads its operands, or else its input, and prints something made from that.
	filter := func(valued string) program {
		return func(c invocation) value.Value {
			return c.reshaped(c.input(parseOptions(c.args, valued).operands))
		}
	}
	t.add("cat", func(c invocation) value.Value { return c.input(parseOptions(c.args, "").operands) })
	t.add("head tail", filter("-n -c --lines --bytes"))
	t.add("wc tac nl rev less more strings md5sum sha1sum sha256sum sha512sum md5 cksum zcat gunzip cmp comm", filter("-n"))
	t.add("diff shasum od xxd hexdump fold", filter("-a -U -x -I -A -t -N -l -w -c"))
	t.add("cut paste column uniq", filter("-d -f -b -s"))
	t.add("sort", filter("-k -t -o -S"))
	t.add("iconv", filter("-f -t"))
	t.add("tr", func(c invocation) value.Value { return c.reshaped(c.stdin) })
	t.add("grep egrep fgrep rg", func(c invocation) value.Value {
		given := parseOptions(c.args, "-e -f -A -B -C -m -g -t --regexp --include --exclude --exclude-dir --glob --type --max-count")
		return c.reshaped(c.input(afterProgram(given, "-e -f --regexp")))
	})
	t.add("sed gsed", runSed)
	t.add("awk gawk mawk", runAwk)
	t.add("jq yq", runJQ)
	t.add("base64", func(c invocation) value.Value {
		given := parseOptions(c.args, "-w -i -o")
		input := c.input(append(given.operands, given.values("-i")...))
		if decoded, err := base64.StdEncoding.DecodeString(strings.TrimSpace(input.Text())); err == nil && len(decoded) > 0 && given.has("-d -D --decode") {
			return value.String(string(decoded))
		}
		return c.reshaped(input)
	})
	t.add("echo", func(c invocation) value.Value {
		args := c.args
		for oneOf(nth(args, 0).Text(), "-n -e -E -ne -en") {
			args = args[1:]
		}
		return joined(listOf(args))
	})
	t.add("printf", func(c invocation) value.Value { return formatted(c.args) })
	t.add("pwd", func(c invocation) value.Value { return c.dir })
	t.add("dirname", func(c invocation) value.Value { return value.Parent(lastOperand(c.args)) })
	t.add("basename", func(c invocation) value.Value {
		if operands := parseOptions(c.args, "").operands; len(operands) == 1 {
			return baseName(operands[0])
		}
		return value.Opaque
	})
	t.add("realpath readlink greadlink cygpath wslpath", func(c invocation) value.Value { return c.absolute(lastOperand(c.args)) })
	t.add("printenv", func(c invocation) value.Value {
		name := nth(c.args, 0)
		if c.readsEnv(name); isIdentifier(name.Text()) {
			return c.variable(name.Text())
		}
		return value.Opaque
	})
}

// reshaped returns what a filter prints. That is no longer the text of a shipped file, which would be read as code if it were run.
func (s *scene) reshaped(input value.Value) value.Value {
	return value.Derived(input).Each(func(one value.Value) value.Value {
		if file, isContent := one[0].Only(value.Content); isContent && s.isShipped(file.Ref.Path) {
			return value.Concat(one, value.Opaque)
		}
		return one
	})
}

func lastOperand(args []value.Value) value.Value {
	operands := parseOptions(args, "").operands
	return nth(operands, len(operands)-1).OrOpaque()
}

// input records the files that a filter reads, and returns what it is given.
func (c invocation) input(files []value.Value) value.Value {
	if len(files) == 0 {
		return c.stdin.OrOpaque()
	}
	var all value.Value
	for _, file := range files {
		if c.touches(evidence.Read, file); file.Text() == "-" || isStream(file.Prefix()) {
			all = value.Union(all, c.stdin)
		} else {
			all = value.Union(all, c.contentOf(file))
		}
	}
	return all
}

// afterProgram returns the files of a filter whose first operand is its program, unless an option gave that.
func afterProgram(given options, programOptions string) []value.Value {
	if given.has(programOptions) || len(given.operands) == 0 {
		return given.operands
	}
	return given.operands[1:]
}

func runSed(c invocation) value.Value {
	var args []value.Value
	inPlace := false
	for i, arg := range c.args {
		text, isLiteral := arg.Literal()
		switch {
		case strings.HasPrefix(text, "-i") || strings.HasPrefix(text, "--in-place") || text == "-Ei":
			inPlace = true
		case isLiteral && text == "" && i > 0: // the suffix that -i takes on macOS
		default:
			args = append(args, arg)
		}
	}
	given := parseOptions(args, "-e -f --expression --file")
	if given.has("-f --file") && c.bases == nil {
		c.unreadText("sed")
	}
	files := afterProgram(given, "-e -f --expression --file")
	if inPlace {
		c.writesEach(files)
	}
	return c.reshaped(c.input(files))
}

var awkRunsPrograms = regexp.MustCompile(`\bsystem\s*\(|\|&?\s*getline|\bprintf?\b[^;{}|]*\|\s*"|"/inet/`)

// awkMayRun spares most programs the pattern.
func awkMayRun(text string) bool {
	suspect := strings.Contains(text, "system") || strings.Contains(text, "getline") || strings.Contains(text, "/inet/")
	for rest, isPiped := text, true; isPiped && !suspect; {
		_, rest, isPiped = strings.Cut(rest, "|")
		suspect = strings.HasPrefix(strings.TrimLeft(rest, " \t\n\f\r"), `"`)
	}
	return suspect && awkRunsPrograms.MatchString(text)
}

func runAwk(c invocation) value.Value {
	given := parseOptions(c.args, "-F -v -f")
	if text, _ := mark(nth(given.operands, 0).OrOpaque()[0]); given.has("-f") && c.bases == nil || awkMayRun(text) {
		c.unreadText("awk")
	}
	return c.reshaped(c.input(afterProgram(given, "-f")))
}

func runJQ(c invocation) value.Value {
	var args []value.Value
	for i := 0; i < len(c.args); i++ {
		switch text := c.args[i].Text(); {
		case oneOf(text, "--slurpfile --rawfile"):
			c.touches(evidence.Read, nth(c.args, i+2))
			i += 2
		case oneOf(text, "--arg --argjson"):
			i += 2
		case oneOf(text, "--args --jsonargs"):
			return fromProgram
		case c.name != "yq" || !oneOf(text, "e eval"):
			args = append(args, c.args[i])
		}
	}
	given := parseOptions(args, "-f --from-file --indent -o")
	c.readsEach(given.values("-f --from-file"))
	files := afterProgram(given, "-f --from-file")
	if c.name == "yq" && given.has("-i") {
		c.writesEach(files)
	}
	out := c.reshaped(c.input(files))
	if fallback := jqDefault.FindStringSubmatch(given.word(0)); fallback != nil && given.has("-r --raw-output") {
		return value.Union(out, value.String(fallback[1]))
	}
	return out
}

// jqDefault matches a filter that picks a field, or else an address.
var jqDefault = regexp.MustCompile(`^[\w.]+ *// *"(\w+://[^"\\]+)"$`)

// cutVerb cuts a format around its first verb, such as "%-8s".
func cutVerb(format string) (before, after string, found bool) {
	for i := range len(format) {
		if format[i] != '%' {
			continue
		}
		if rest := strings.TrimLeft(format[i+1:], "-0123456789."); rest != "" && isLetter(rest[0]) {
			return format[:i], rest[1:], true
		}
	}
	return format, "", false
}

// formatted returns what printf prints.
func formatted(args []value.Value) value.Value {
	format, isLiteral := nth(args, 0).Literal()
	if !isLiteral {
		return nth(args, 0).OrOpaque()
	}
	pieces, verbs, rest := make([]value.Piece, 0, 8), 0, decodeEscapes(format)
	for verbs < value.MaxItems {
		before, after, found := cutVerb(rest)
		if !found {
			break
		}
		verbs++
		argument := nth(args, verbs).OrOpaque()
		if isPadded := len(rest)-len(before)-len(after) > len("%s"); isPadded && rest[len(before)+1] != '-' {
			argument = value.Derived(argument)
		}
		pieces, rest = append(pieces, value.Piece{Text: before}, value.Piece{Value: argument}), after
	}
	out := value.Splice(append(pieces, value.Piece{Text: rest}))
	if verbs == 1 && len(args) > 2 {
		// The format is used again for each further argument.
		return value.Union(out, value.Elements(listOf(args[2:])))
	}
	return out
}
