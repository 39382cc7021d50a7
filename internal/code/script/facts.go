package script

import (
	"slices"
	"strconv"
	"strings"

	"github.com/waybill-dev/waybill/internal/code/value"
)

// targetKeywords are the names under which Python's functions take their target.
var targetKeywords = []string{"url", "file", "path", "name", "args", "cmd", "command", "host", "key", "database", "src", "address", "filename", "dotenv_path"}

// factsOf folds what one call of a function with an effect does.
func (e *evaluator) factsOf(name library, does effect, c *call) []Fact {
	first := func() value.Value { return e.argument(c, 0, targetKeywords...) }
	fact := Fact{Op: does.op}
	switch does.shape {
	case firstArgument:
		if fact.Target = first(); does.op == Shell {
			fact.Dir = e.option(c, "cwd")
		}
		// A session's relative address goes to the base that was recorded where it was made.
		if strings.HasPrefix(string(name), "session.") && strings.HasPrefix(fact.Target.Prefix(), "/") {
			return nil
		}
	case secondArgument:
		fact.Target = e.argument(c, 1, "url", "dst", "location")
	case lastArgument:
		values := e.values(c)
		if len(values) == 0 {
			return nil
		}
		fact.Target = values[len(values)-1]
	case temporary, scratch:
		if fact.Target = value.Concat(value.TempFolder, value.Slash, value.Opaque); e.dialect != Python {
			fact.Target = value.Concat(first(), value.Opaque)
		} else if dir := e.argument(c, -1, "dir"); dir != nil {
			fact.Target = value.Concat(dir, value.Slash, value.Opaque)
		}
		if does.shape == scratch && e.argument(c, -1, "delete") == nil {
			return e.these(fact, Fact{Op: DeleteFile, Target: fact.Target})
		}
	case logSetting:
		if fact.Target = e.argument(c, -1, "filename"); fact.Target == nil {
			return nil
		}
	case downloading:
		if fact.Target = e.argument(c, 0, "url"); e.argument(c, 1, "filename") != nil {
			return e.these(fact, Fact{Op: WriteFile, Target: e.argument(c, 1, "filename")})
		}
	case unpacking:
		folder := e.argument(c, 1, "extract_dir")
		if folder == nil {
			folder = value.String(".")
		}
		return transferFacts(copying, first(), value.Concat(folder, value.Slash, value.Opaque))
	case opening:
		return e.openFacts(first(), e.openMode(c, 1))
	case copying, moving:
		return transferFacts(does.shape, first(), e.argument(c, 1, "dst"))
	case options:
		return e.requestFacts(name, does, c)
	case socket:
		return e.socketFacts(c)
	case pair:
		if fact.Target = e.member(first(), "0"); !isList(first()) && first().Prefix() != "" {
			return nil // a socket in the file system
		}
	case envFile:
		if fact.Target = value.Union(first().Without(isObject), e.option(c, "path")); len(fact.Target) == 0 {
			fact.Target = dotEnv
		}
	case internal:
		return e.internalFacts(first())
	case withoutTarget:
	default:
		return e.spawnFacts(does.shape, c)
	}
	return e.these(fact)
}

var dotEnv = value.String(".env")

// internalFacts says what a part of Node's own machinery can do, since its calls are not followed.
func (e *evaluator) internalFacts(name value.Value) []Fact {
	switch text, isKnown := name.Literal(); {
	case !isKnown || text == "spawn_sync" || text == "process_wrap":
		return e.these(Fact{Op: Spawn})
	case text == "fs":
		return e.these(Fact{Op: ReadFile}, Fact{Op: WriteFile})
	case text == "tcp_wrap" || text == "udp_wrap" || text == "cares_wrap":
		return e.these(Fact{Op: Connect})
	case text == "contextify":
		return e.these(Fact{Op: Evaluate})
	}
	return nil
}

// these returns the facts of one folding, which last until the next.
func (e *evaluator) these(facts ...Fact) []Fact { return append(e.room[:0], facts...) }

// option folds a keyword argument, or in JavaScript a member of an object among the later arguments.
func (e *evaluator) option(c *call, key string) value.Value {
	if e.dialect == Python {
		return e.argument(c, -1, key)
	}
	var v value.Value
	for _, a := range e.argumentsOf(c) {
		if e.kind(a.lo) == tBrace {
			v = value.Union(v, e.property(a.lo, key))
		}
	}
	return v
}

func isObject(a *value.Alt) bool {
	switch thing := a.Thing.(type) {
	case object, closure:
		return true
	case changed:
		return isObject(thing.original)
	}
	return false
}

func (e *evaluator) spawnFacts(how shape, c *call) []Fact {
	fact := Fact{Op: Spawn, Dir: e.option(c, "cwd")}
	first := e.argument(c, 0, "args")
	spread := func(v value.Value) value.Item {
		return value.Item{Value: v.Without(isObject), Spread: true}
	}
	switch how {
	case programAndList:
		fact.Target = value.List(value.Item{Value: first}, spread(e.argument(c, 1)), spread(e.option(c, "args")))
	case forking:
		fact.Target = value.List(value.Item{Value: value.String("node")}, value.Item{Value: first}, spread(e.argument(c, 1)))
	case allArguments:
		fact.Target = e.positional(c, 0)
	case listAfterFirst:
		fact.Target = value.List(value.Item{Value: first}, spread(e.member(e.argument(c, 1), restPrefix+"1")))
	default:
		if fact.Target = first; len(first) > 0 && isObject(first[0]) {
			fact.Target = value.Union(e.member(first, "cmd"), e.member(first, "argv"))
		}
	}
	if shell := e.option(c, "shell"); len(shell) > 0 && shell[0].Thing != library("false") && shell[0].Thing != library("False") {
		literalShell := shell[0].Thing == library("true") || shell[0].Thing == library("True") || shell.Text() != ""
		if literalShell || slices.ContainsFunc(first, func(a *value.Alt) bool { return strings.Contains(a.Prefix(), " ") }) {
			fact.Op, fact.Target = Shell, plain(fact.Target).Each(func(one value.Value) value.Value {
				if !one[0].IsList() {
					return one
				}
				return joinList(one, value.String(" "))
			})
		}
	}
	return e.these(fact)
}

// openMode returns the letters of a mode, or the text of its flags. It is "?" if the mode is not known.
func (e *evaluator) openMode(c *call, index int) string {
	mode := e.argument(c, index, "mode", "flags")
	var letters strings.Builder
	for _, a := range mode {
		if text, ok := a.Literal(); ok {
			letters.WriteString(strings.Split(text, ":")[0])
			continue
		}
		source := e.text[e.tokens[c.paren].offset:e.tokens[e.partner(c.paren)].offset]
		switch {
		case strings.Contains(source, "O_RDWR"):
			letters.WriteString("r+")
		case strings.Contains(source, "O_WRONLY") || strings.Contains(source, "O_CREAT") || strings.Contains(source, "write: true"):
			letters.WriteString("w")
		case strings.Contains(source, "O_RDONLY"):
			letters.WriteString("r")
		default:
			letters.WriteString("?")
		}
	}
	return letters.String()
}

func (e *evaluator) openFacts(path value.Value, mode string) []Fact {
	facts := e.these()
	writes := strings.ContainsAny(mode, "wax+?")
	if !writes || strings.ContainsAny(mode, "r?") {
		facts = append(facts, Fact{Op: ReadFile, Target: path})
	}
	if writes {
		facts = append(facts, Fact{Op: WriteFile, Target: path})
	}
	return facts
}

func transferFacts(how shape, from, to value.Value) []Fact {
	if how == moving {
		return []Fact{{Op: DeleteFile, Target: from}, {Op: WriteFile, Target: to}}
	}
	return []Fact{{Op: ReadFile, Target: from}, {Op: WriteFile, Target: to}}
}

// requestFacts folds a request whose address is a string or is spread over an object of options.
func (e *evaluator) requestFacts(name library, does effect, c *call) []Fact {
	var facts []Fact
	target := e.argument(c, 0, "base_url")
	if does.result != "" && e.dialect == Python {
		target = e.argument(c, -1, "base_url")
	}
	for _, a := range target {
		if !isObject(a) {
			if !strings.HasPrefix(string(name), "client") || !strings.HasPrefix(a.Prefix(), "/") {
				facts = append(facts, Fact{Op: Fetch, Target: a.Value()})
			}
			continue
		}
		member := func(keys ...string) (v value.Value) {
			for _, key := range keys {
				if v = e.member(a.Value(), key); v != nil {
					break
				}
			}
			return v
		}
		if host := member("hostname", "host"); host != nil {
			facts = append(facts, Fact{Op: Connect, Target: host})
		} else if address := member("baseURL", "prefixUrl", "url"); address != nil || does.result == "" && member("socketPath") == nil {
			facts = append(facts, Fact{Op: Fetch, Target: address})
		}
	}
	if target == nil && does.result == "" {
		facts = append(facts, Fact{Op: Fetch})
	}
	return facts
}

func (e *evaluator) socketFacts(c *call) []Fact {
	var facts []Fact
	for _, a := range e.argument(c, 0).OrOpaque() {
		one := a.Value()
		host := e.argument(c, 1).Without(isObject)
		_, err := strconv.Atoi(one.Text())
		switch {
		case isObject(a):
			if host = value.Union(e.member(one, "host"), e.member(one, "hostname")); host == nil && e.member(one, "port") == nil {
				continue
			}
		case err != nil && len(host) == 0 && (len(a.Parts) > 1 || a.Prefix() != ""):
			continue // a socket in the file system
		case err != nil && len(host) == 0:
			host = value.Derived(one)
		}
		if len(host) == 0 {
			host = value.String("localhost")
		}
		facts = append(facts, Fact{Op: Connect, Target: host})
	}
	return facts
}

// pathMethod records a call such as path.read_text(), whose name is at i.
func (s *scanner) pathMethod(i int) {
	name := s.word(i)
	does := pathMethods[name]
	if s.kind(i+1) != tParen {
		return
	}
	receiver, c := span{s.chainStart(i - 2), i - 1}, s.made.calls.Keep(call{paren: i + 1})
	// A string's replace takes two arguments.
	if name == "replace" && len(s.argumentsOf(c)) != 1 {
		return
	}
	s.record(i, func() []Fact {
		path := s.expr(receiver).OrOpaque()
		// Other things are opened, renamed and globbed too, so these count only on what is known to be a path.
		generic := name == "open" || name == "rename" || name == "replace" || name == "glob" || name == "touch" || name == "chmod"
		if slices.ContainsFunc(path, func(a *value.Alt) bool { _, ok := a.Thing.(library); return ok }) {
			return nil
		}
		mode := ""
		if name == "open" {
			mode = s.openMode(c, 0)
		}
		if generic && !slices.ContainsFunc(path, func(a *value.Alt) bool { return a.IsPath }) && (name != "open" || !s.looksLikeMode(c, mode)) {
			return nil
		}
		switch does.shape {
		case opening:
			return s.openFacts(path, mode)
		case moving:
			return transferFacts(moving, path, s.argument(c, 0))
		}
		return s.these(Fact{Op: does.op, Target: path})
	})
}

// looksLikeMode reports whether a call's arguments are those of a path's open.
func (s *scanner) looksLikeMode(c *call, mode string) bool {
	arguments := s.argumentsOf(c)
	return mode != "" && strings.Trim(mode, "rwaxbt+") == "" || len(arguments) > 0 && (arguments[0].keyword == "encoding" || arguments[0].keyword == "newline")
}
