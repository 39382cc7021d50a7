package solve

import (
	"encoding/base64"
	"encoding/hex"
	"strconv"
	"strings"

	"github.com/waybill-dev/waybill/internal/code/builtins"
	"github.com/waybill-dev/waybill/internal/code/value"
)

// fold works out the result of a library's function.
type fold func(u *use, step *builtins.Step) *set

// folds is set in init because its entries call libraries in turn.
var folds map[string]fold

func init() {
	folds = table(map[string]fold{
		"join":        func(u *use, _ *builtins.Step) *set { return u.unsure(u.joinPath(u.call, false, false)) },
		"resolvePath": func(u *use, _ *builtins.Step) *set { return u.unsure(u.pathOrHere(false)) },
		"path":        func(u *use, _ *builtins.Step) *set { return u.pathOrHere(true) },
		"parent":      func(u *use, _ *builtins.Step) *set { return u.unsure(u.parent(u.arg(0), false)) },
		"basename": func(u *use, _ *builtins.Step) *set {
			if len(u.args) > 1 {
				return u.callPure(nil, u.call, kindText)
			}
			return u.unsure(u.baseName(u.arg(0)))
		},
		"home":          func(u *use, _ *builtins.Step) *set { return u.folder(value.HomeFolder) },
		"temp":          func(u *use, _ *builtins.Step) *set { return u.folder(value.TempFolder) },
		"temporaryName": func(u *use, _ *builtins.Step) *set { return u.below(u.folder(value.TempFolder)) },
		"cwd": func(u *use, _ *builtins.Step) *set {
			return u.workingFolder(strings.HasPrefix(u.callee.name, "pathlib"))
		},
		"chdir": func(u *use, _ *builtins.Step) *set {
			u.store(&u.folders, u.texts(u.arg(0)))
			return u.unknown
		},
		"which": func(u *use, _ *builtins.Step) *set { return u.unsure(u.onSearchPath(u.arg(0))) },
		"named": func(u *use, _ *builtins.Step) *set {
			folder := u.fresh(formPlain, tagResult)
			u.define(folder, "name", u.result)
			u.define(folder, "__enter__", u.result)
			return folder.set()
		},
		"unbound": func(u *use, _ *builtins.Step) *set {
			u.record(Fact{Op: NotModelled, Target: value.String("pathlib.Path")})
			return u.callUnknown(u.unknown, u.call)
		},
		"expandVariables": func(u *use, _ *builtins.Step) *set { return u.unsure(u.mapText(u.arg(0), expandVariables)) },
		"resolve": func(u *use, _ *builtins.Step) *set {
			return u.each(u.texts(u.arg(0)), func(a *atom) *set {
				if m := u.callee.module; m != nil && strings.HasPrefix(a.described().Prefix(), ".") {
					return u.concat(u.parent(u.pathOf(m), false), u.str("/"), a.set())
				}
				return u.unsure(a.set())
			})
		},
		"createRequire": func(u *use, _ *builtins.Step) *set { return u.boundTo(u.at.module, "require") },
		"binding": func(u *use, _ *builtins.Step) *set {
			if name, _ := u.arg(0).text(); name != "util" && name != "constants" && name != "buffer" && name != "natives" {
				u.record(Fact{Op: NotModelled, Target: value.String("process.binding")})
			}
			return u.unknown
		},
		"input":  func(u *use, _ *builtins.Step) *set { return u.standardInput() },
		"getenv": func(u *use, _ *builtins.Step) *set { return u.method(u.library("os.environ"), u.str("get"), u.call) },
		"putenv": func(u *use, _ *builtins.Step) *set { return u.method(u.library("os.environ"), u.str("set"), u.call) },
		"writeTo": func(u *use, step *builtins.Step) *set {
			u.writeTo(u.argument(step, 1), u.anyText.carrying(u.carried(u.argument(step, 2))))
			return u.callPure(nil, u.after(2), kindNumber)
		},
		"absorb": func(u *use, _ *builtins.Step) *set {
			u.store(&u.callee.handle.result, u.result)
			return u.result
		},

		"string": func(u *use, _ *builtins.Step) *set {
			text := u.mapText(u.arg(0), func(one value.Value) value.Value { return one[0].AsPath(false) })
			return u.unsure(text.or(u.missing))
		},
		"unescaped": func(u *use, step *builtins.Step) *set {
			v := u.argument(step, 1)
			plain := v.where(func(a *atom) bool { return a.kind == kindText && !strings.Contains(a.described().Prefix(), "%") })
			return u.unsure(u.join(plain, u.derive(v.where(func(a *atom) bool { return !plain.contains(a) }), kindUnknown)))
		},
		"stringify": func(u *use, _ *builtins.Step) *set {
			if v := u.arg(0); v != nil && v.has&^(1<<kindMissing|1<<kindBlurred) == 1<<kindText {
				return u.unsure(u.concat(u.str(`"`), v, u.str(`"`)))
			}
			return u.callPure(nil, u.call, kindText)
		},
		"quote":    func(u *use, _ *builtins.Step) *set { return u.unsure(u.concat(u.str("'"), u.arg(0), u.str("'"))) },
		"quoteAll": func(u *use, _ *builtins.Step) *set { return u.unsure(u.joined(u.arg(0), u.str(" "))) },
		"words":    func(u *use, _ *builtins.Step) *set { return u.words(u.arg(0)) },
		"integer": func(u *use, _ *builtins.Step) *set {
			if n, isKnown := u.arg(0).integer(); isKnown && len(u.args) == 1 {
				return u.unsure(u.int(n))
			}
			return u.anyNumber.carrying(u.carriedByAll())
		},
		"characters": foldCharacters,
		"decode":     foldDecode,
		"symbol": func(u *use, _ *builtins.Step) *set {
			if name, isKnown := u.arg(0).text(); isKnown && u.callee.name == "Symbol.for" {
				return u.unsure(u.str(symbolPrefix + "for " + name))
			}
			return u.unsure(u.str(symbolPrefix + u.at.module.Path + strconv.Itoa(int(u.at.site().Pos))))
		},
		"url": func(u *use, _ *builtins.Step) *set {
			url := u.fresh(formURL, tagResult)
			u.store(&u.more(url).held, u.resolveURL(u.arg(0), u.arg(1).where(func(a *atom) bool { return a.kind > kindNumber })))
			return url.set()
		},
		"urljoin": func(u *use, _ *builtins.Step) *set { return u.unsure(u.resolveURL(u.arg(1), u.arg(0))) },
		"request": func(u *use, step *builtins.Step) *set {
			request, address := u.fresh(formURL, tagResult), u.argument(step, 1)
			if len(step.Operands) == 1 {
				address = u.join(u.arg(0), u.keyword("url"))
			}
			u.store(&u.more(request).held, u.texts(address).carrying(u.carriedByAll()))
			return request.set()
		},
		"proxies": func(u *use, _ *builtins.Step) *set {
			if proxies := u.concrete(u.values(u.arg(0))).present(); proxies != nil {
				u.reaches(Fetch, proxies)
			}
			return u.unknown
		},
		"container": func(u *use, _ *builtins.Step) *set {
			container := u.fresh(formContainer, tagResult)
			u.store(&u.more(container).held, u.callPure(nil, u.call, kindUnknown))
			return container.set()
		},
		"error": func(u *use, _ *builtins.Step) *set {
			u.eachArgument(u.escapeData)
			return u.unknown
		},
		"emitter":        func(u *use, _ *builtins.Step) *set { return u.unknown },
		"member":         func(u *use, step *builtins.Step) *set { return u.get(u.argument(step, 1), u.argument(step, 2)) },
		"parser":         foldParser,
		"parseArguments": func(u *use, _ *builtins.Step) *set { return u.parsedArguments(u.arg(0)) },
	})
	for _, more := range []map[string]fold{objectFolds(), collectionFolds(), functionFolds()} {
		for name, f := range table(more) {
			folds[name] = f
		}
	}
}

func (u *use) folder(v value.Value) *set {
	u.at.matters()
	return u.imported(v[0].AsPath(strings.HasPrefix(u.callee.name, "pathlib")), kindText)
}

func (u *use) pathOrHere(isPath bool) *set {
	if len(u.args) == 0 && u.rest == nil {
		return u.workingFolder(isPath)
	}
	return u.joinPath(u.call, true, isPath)
}

func expandVariables(one value.Value) value.Value {
	first, rest, _ := strings.Cut(one.Prefix(), "/")
	if name, ok := strings.CutPrefix(first, "$"); ok && !strings.Contains(rest, "$") {
		return value.Concat(value.Variable(strings.Trim(name, "{}")), one.After(len(first)))
	} else if strings.Contains(one.Prefix(), "$") {
		return value.Opaque
	}
	return one
}

func foldCharacters(u *use, _ *builtins.Step) *set {
	var text strings.Builder
	for _, v := range u.args {
		code, isKnown := v.integer()
		if !isKnown {
			return u.callPure(nil, u.call, kindText)
		}
		text.WriteRune(rune(code))
	}
	if u.rest != nil {
		return u.callPure(nil, u.call, kindText)
	}
	return u.unsure(u.str(text.String()))
}

func foldDecode(u *use, step *builtins.Step) *set {
	encoding, _ := u.argument(step, 2).text()
	return u.unsure(u.each(u.argument(step, 1), func(a *atom) *set {
		data, err := []byte(a.literal), error(nil)
		switch encoding {
		case "base64", "base64url":
			data, err = base64.RawStdEncoding.DecodeString(strings.NewReplacer("-", "+", "_", "/", "=", "").Replace(a.literal))
		case "hex":
			data, err = hex.DecodeString(a.literal)
		}
		if err != nil || a.kind != kindText || !a.isLiteral {
			return u.derive(a.set(), kindUnknown)
		}
		return u.str(string(data))
	}))
}

func (s *solver) fromArguments() *set {
	all := s.arguments(false)
	return s.imported(value.Of(value.Unknown, value.FromArguments), kindUnknown).carrying(s.carried(all))
}

// parsedArguments is what util.parseArgs gives: anything from the arguments, or a default.
func (s *solver) parsedArguments(settings *set) *set {
	values := s.fresh(formPlain, tagInner)
	s.copyInto(values, s.fromArguments())
	options := s.named(settings, "options").where(isOptions)
	for _, name := range s.concrete(s.keys(options)).all() {
		s.storeUnder(values, name.set(), s.join(s.fromArguments(), s.named(s.get(options, name.set()), "default")), false)
	}
	parsed := s.fresh(formPlain, tagResult)
	s.copyInto(parsed, s.fromArguments())
	s.define(parsed, "values", values.set())
	return parsed.set()
}

// foldParser makes a parser of argparse's. It keeps the defaults, and takes any subcommand to be possible.
func foldParser(u *use, _ *builtins.Step) *set {
	s := u.solver
	parser, isNew := s.made(formPlain, tagResult)
	if !isNew {
		return parser.set()
	}
	parsed := s.fresh(formInstance, tagInner)
	s.copyInto(parsed, s.fromArguments())
	method := func(do func(*call) *set, names ...string) {
		f := s.newObject(formNative)
		s.more(f).native = do
		for _, name := range names {
			s.define(parser, name, f.set())
		}
	}
	method(func(*call) *set { return parsed.set() }, "parse_args", "parse_intermixed_args")
	method(func(*call) *set { return s.tuple(tagPair, parsed.set(), s.fromArguments()).set() }, "parse_known_args")
	method(func(*call) *set { return parser.set() }, "add_subparsers", "add_parser", "add_argument_group", "add_mutually_exclusive_group")
	method(func(c *call) *set {
		for _, k := range c.keywords {
			s.storeNamed(parsed, s.name(k.name), k.value, true)
		}
		return s.undefined
	}, "set_defaults")
	method(func(c *call) *set {
		name, isNamed := c.keyword("dest").text()
		for _, v := range c.args {
			if flag, _ := v.text(); !isNamed {
				name, isNamed = strings.ReplaceAll(strings.TrimLeft(flag, "-"), "-", "_"), strings.HasPrefix(flag, "--")
			}
		}
		v := c.keyword("default")
		if convert := c.keyword("type"); convert != nil {
			v = s.join(v, s.call(convert, &call{args: []*set{s.join(s.fromArguments(), v.where(func(a *atom) bool { return a.kind == kindText }))}}))
		}
		s.escape(s.join(c.keyword("action"), c.keyword("const")))
		s.storeNamed(parsed, s.name(name), v, false)
		return s.unknown
	}, "add_argument", "add_option")
	s.store(&s.more(parser).parents, s.unknown)
	return parser.set()
}
