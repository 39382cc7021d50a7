package solve

import (
	"strings"

	"github.com/waybill-dev/waybill/internal/code/builtins"
	"github.com/waybill-dev/waybill/internal/code/value"
)

// effect records what a step does.
func (u *use) effect(step *builtins.Step) {
	first := u.argument(step, 0)
	switch step.Verb {
	case "read":
		u.reads(first)
	case "copy":
		u.touchFile(CopyFile, first, nil)
	case "list":
		u.touchFile(ReadFile, first, nil)
		u.result = u.listing(first)
	case "write":
		data := u.result
		if len(step.Operands) > 1 {
			data = u.argument(step, 1)
		}
		if u.option("readonly").only() == u.yes.atoms[0] || u.option("readOnly").only() == u.yes.atoms[0] {
			u.reads(first)
		} else if first != nil || step.Operands[0][0].Position >= 0 {
			u.touchFile(WriteFile, u.held(first), data)
		}
	case "under":
		u.touchFile(WriteFile, u.below(first), u.orElse(u.result, u.handleResult()))
	case "delete":
		u.touchFile(DeleteFile, first, nil)
		u.result = u.contentOf(first)
	case "open":
		u.opens(first, u.argument(step, 1))
	case "temporary":
		u.temporary(step, first)
	case "put":
		if u.carried(first) != 0 {
			u.touchFile(WriteFile, u.read(&u.callee.handle.held), first)
		}
	case "fetch":
		u.reaches(Fetch, u.requested(first))
	case "connect":
		u.reaches(Connect, u.hostIn(first))
	case "socket":
		u.socket()
	case "listen":
		u.record(Fact{Op: Listen})
		u.result = u.download(nil)
	case "send":
		if h := u.callee.handle; u.carriedByAll() != 0 {
			u.record(Fact{Op: max(h.sends, Fetch), Target: u.exportOrUnknown(u.read(&h.held)), carries: u.carriedByAll()})
		}
		u.result = u.handleResult()
	case "feed":
		if h := u.callee.handle; !first.isNothing() {
			u.start(h.sends, u.read(&h.held), first)
		}
		u.result = u.handleResult()
	case "spawn", "command", "shell", "run":
		u.starts(step, first)
	case "eval", "decode":
		if u.result = u.unknown; step.Verb == "decode" {
			first = u.derive(first, kindText).or(u.anyText)
		}
		if len(u.args) > 0 || u.rest != nil || step.Verb == "decode" {
			u.record(Fact{Op: Evaluate, Target: u.exportOrUnknown(first)})
		}
	case "load":
		u.loads(first, len(step.Operands) > 1)
	case "import":
		u.imports(step, first)
	case "search":
		u.store(&u.search, u.texts(u.flattened(first)))
	case "print":
		u.prints()
	}
}

func (u *use) handleResult() *set {
	if u.callee.handle == nil {
		return nil
	}
	return u.read(&u.callee.handle.result)
}

// held replaces the handles among a value by what they hold.
func (s *solver) held(v *set) *set {
	return s.each(v, func(a *atom) *set {
		if a.is(formLibrary) && a.handle != nil {
			return s.read(&a.handle.held)
		}
		return a.set()
	})
}

// exportOrUnknown is export, and unknown where no value comes at all.
func (s *solver) exportOrUnknown(v *set) value.Value {
	if out := s.export(v); out != nil || !s.starve() {
		return out
	}
	return value.Opaque
}

func (u *use) below(folder *set) *set {
	if folder.isNothing() {
		return folder
	}
	return u.mapText(folder, func(one value.Value) value.Value { return value.Concat(one, value.Slash, value.Opaque) })
}

func (u *use) touchFile(op Op, paths, data *set) {
	paths = u.concrete(paths).where(func(a *atom) bool { return a.kind != kindNumber && !strings.HasPrefix(a.literal, "--") })
	carried := u.carried(data)
	if target := u.exportOrUnknown(paths); target != nil {
		u.record(Fact{Op: op, Target: target, carries: carried})
	}
	if carried != 0 {
		for _, p := range u.texts(paths).all() {
			u.store(u.writtenTo(p), u.undefined.carrying(carried))
		}
	}
}

// writtenTo holds the origins of what the program writes to a path, which come back if it reads that.
func (s *solver) writtenTo(path *atom) *cell {
	if path.described().IsHole() {
		return &cell{}
	}
	path = s.textOf(path.alt.AsPath(false)[0])
	if s.written[path] == nil {
		s.written[path] = &cell{}
	}
	return s.written[path]
}

func (u *use) reads(paths *set) {
	if text, _ := paths.text(); text == "0" || text == "/dev/stdin" {
		u.result = u.standardInput()
		return
	}
	files := u.held(paths)
	if files == nil || files != u.input {
		u.touchFile(ReadFile, files, nil)
	}
	u.result = u.contentOf(files)
}

// contentOf returns what reading some files gives.
func (s *solver) contentOf(paths *set) *set {
	if paths = s.texts(paths); paths == nil {
		return nil
	}
	var from originSet
	files := s.export(paths.bare())
	if s.at.instance != nil {
		from = s.originsOf(s.world.Origins(files, s.at.site()))
	}
	for _, p := range paths.atoms {
		from |= s.read(s.writtenTo(p)).from()
		// A hook is told where the transcript is.
		if p.described().IsHole() {
			from |= s.ofKind(paths.origins, value.Conversation)
		}
	}
	return s.imported(value.ContentOf(files), kindUnknown).carrying(from)
}

func (u *use) opens(paths, mode *set) {
	reads, writes := mode.isNothing(), false
	for _, a := range u.concrete(mode).all() {
		switch {
		case a.kind <= kindMissing || a.is(formFunction):
			reads = reads || a.kind != kindMissing
		case a.kind == kindText && a.isLiteral:
			letters, _, _ := strings.Cut(a.literal, ":")
			reads, writes = reads || !strings.ContainsAny(letters, "wax") || strings.Contains(letters, "+"), writes || strings.ContainsAny(letters, "wax+")
		case a.is(formLibrary) && strings.HasSuffix(a.name, "O_RDONLY"):
			reads = true
		default:
			reads, writes = true, true
		}
	}
	if u.target = u.held(paths); writes {
		u.touchFile(WriteFile, u.target, nil)
		u.result = u.unknown
	}
	if reads {
		u.reads(paths)
	}
}

// temporary makes a file with a name that is not known, after a prefix or in a folder.
func (u *use) temporary(step *builtins.Step, start *set) {
	if start.isNothing() {
		start = u.imported(value.TempFolder, kindText)
	}
	if len(step.Operands) == 1 {
		u.target = u.concat(start, u.anyText)
	} else {
		u.target = u.below(start)
	}
	u.touchFile(WriteFile, u.target, u.result)
	if len(step.Operands) == 3 && u.keyword("delete") != u.no {
		u.touchFile(DeleteFile, u.target, nil)
	}
	if u.result = u.target; strings.HasSuffix(u.callee.name, "mkstemp") {
		u.result = u.tuple(tagPair, u.target, u.target).set()
	}
}

var addressNames = []string{"url", "href", "uri", "baseURL", "baseUrl", "prefixUrl", "origin"}

// addressIn returns the URL that a value is, or that it gives as options.
func (s *solver) addressIn(v *set) *set {
	return s.each(v, func(a *atom) (out *set) {
		switch {
		case a.kind <= kindMissing || a.is(formFunction):
			return nil
		case !isOptions(a):
			return s.texts(a.set())
		}
		for _, name := range addressNames {
			out = s.join(out, s.texts(s.own(a, s.name(name)).present()))
		}
		host := s.own(a, s.name("hostname")).present()
		if host == nil {
			host = s.own(a, s.name("host")).present()
		}
		if host != nil {
			out = s.join(out, s.concat(s.str("https://"), host, s.str("/")))
		} else if out == nil && s.own(a, s.name("port")).present() != nil {
			out = s.str("http://localhost/")
		}
		return out
	})
}

// requested returns where a request goes, with the base address of its client and the options that override it.
func (u *use) requested(first *set) *set {
	address := u.addressIn(first)
	if !u.python && len(u.args) > 1 && !first.where(isOptions).holds(kindObject) && !strings.HasSuffix(u.callee.name, "post") && !strings.HasSuffix(u.callee.name, "put") {
		address = u.join(address, u.addressIn(u.args[1].where(func(a *atom) bool { return isOptions(a) && a.find(u.name("hostname")) != nil })))
	}
	if h := u.callee.handle; h != nil && u.read(&h.held) != nil {
		return u.join(h.held.value, address.where(func(a *atom) bool { return strings.Contains(a.described().Prefix(), "://") }))
	}
	return address
}

// hostIn returns the host that a value is, or that a pair starts with.
func (s *solver) hostIn(v *set) *set {
	return s.each(v, func(a *atom) *set {
		if a.is(formList) {
			return s.item(a, s.name("0"))
		}
		return a.set()
	})
}

// socket finds the host among arguments as Node takes them: after a port, or in options.
func (u *use) socket() {
	host := u.join(u.option("host").present(), u.option("hostname").present())
	if over := u.option("socket").present(); over != nil {
		host = u.join(u.texts(u.held(over)), host)
	}
	for i, v := range u.args {
		if i > 0 && host == nil && (v.holds(kindText) || v.holds(kindUnknown) && i == len(u.args)-1) {
			host = u.texts(v.where(func(a *atom) bool { return a.kind != kindObject }))
		}
	}
	switch first := u.concrete(u.arg(0)); {
	case host != nil:
	case u.rest != nil || first.holds(kindUnknown) && !strings.HasPrefix(u.callee.name, "datagrams"):
		host = u.derive(u.join(first, u.rest), kindText)
	case first.holds(kindText) && !strings.HasPrefix(u.callee.name, "datagrams"), u.option("path").present() != nil:
		return // a socket in the file system
	default:
		host = u.str("localhost")
	}
	u.reaches(Connect, host)
}

func (u *use) reaches(op Op, targets *set) {
	if target := u.exportOrUnknown(targets); target != nil {
		u.record(Fact{Op: op, Target: target, carries: u.carriedByAll() | targets.from()})
	}
	if h := u.callee.handle; h != nil && op == Connect {
		h.sends = op
		u.store(&h.held, targets)
		u.store(&h.result, u.download(targets))
	}
	u.target, u.sends, u.result = targets, op, u.download(targets)
}

func (s *solver) download(from *set) *set {
	var address value.Value
	if one := s.texts(from).only(); one != nil {
		address = one.described().Value()
	}
	return s.imported(value.Of(value.Unknown, value.FromNetwork), kindUnknown).carrying(s.origin(s.world.Origin(value.Download, address, s.at.site())))
}

// noteRequest records a request that a client in a bundle or in a package is asked for, since its own code hides the address.
func (s *solver) noteRequest(client *set, method string, c *call) {
	// What may be an object as well is the key of some table.
	if !isRequestVerb(method) || c.arg(0).holds(kindObject) || c.arg(0).holds(kindLost) {
		return
	}
	addresses := c.arg(0).where(isWebAddress)
	if addresses != nil && client.where(func(a *atom) bool {
		return a.kind == kindUnknown || a.is(formFunction) || a.is(formNative) || a.is(formInstance)
	}) != nil {
		(&use{solver: s, call: c, callee: s.globals}).reaches(Fetch, addresses)
	}
}

func isRequestVerb(method string) bool {
	switch method {
	case "get", "post", "put", "patch", "delete", "head", "request", "fetch":
		return true
	}
	return false
}

// noteClient records the base address that something which is not followed is set up with.
func (s *solver) noteClient(c *call) {
	addresses := c.keyword("base_url")
	for _, v := range c.args {
		for _, a := range v.all() {
			if a.is(formPlain) {
				for _, name := range []string{"baseURL", "baseUrl", "prefixUrl"} {
					if own := a.find(s.name(name)); own != nil {
						addresses = s.join(addresses, s.read(own))
					}
				}
			}
		}
	}
	if addresses = addresses.where(isWebAddress); addresses != nil {
		s.record(Fact{Op: Fetch, Target: s.export(addresses)})
	}
}

func isWebAddress(a *atom) bool {
	if a.kind != kindText {
		return false
	}
	start := a.literal
	if !a.isLiteral {
		start = a.alt.Prefix()
	}
	return strings.HasPrefix(start, "https://") || strings.HasPrefix(start, "http://")
}

func (u *use) loads(paths *set, asMain bool) {
	target := u.exportOrUnknown(paths)
	var loaded *set
	if target != nil {
		u.record(Fact{Op: Load, Target: target})
	}
	for _, alt := range target {
		// A worker is a program of its own, which the world starts.
		if u.python && !u.Whole {
			for _, file := range u.world.Load(alt) {
				m := u.load(file, false)
				if loaded = u.join(loaded, m.namespace.set()); asMain {
					u.runAsMain(m)
				}
			}
		}
	}
	spec := u.fresh(formPlain, tagResult)
	u.define(spec, "module", loaded.or(u.unknown))
	u.copyInto(spec, u.join(loaded, u.unknown))
	u.result = spec.set()
}

// runAsMain lets a module that was loaded take itself for the main one.
func (s *solver) runAsMain(m *module) {
	if m.top != nil && !m.namespace.isFolded {
		m.namespace.isFolded = true
		copy(m.top.dirty, m.top.live)
		s.schedule(m.top)
	}
}

func (u *use) imports(step *builtins.Step, names *set) {
	from := u.callee.module
	if from == nil {
		from = u.at.module
	}
	manner := ""
	if len(step.Operands) > 1 {
		manner = step.Operands[1][0].Name
	}
	u.result = u.importFrom(from, names, manner == "top" && u.arg(3) == nil && u.keyword("fromlist") == nil, false)
	for _, a := range u.result.all() {
		if manner == "main" && a.is(formModule) {
			u.runAsMain(a.module)
			u.property(a, u.name("__main__"))
		}
	}
}

func (u *use) prints() {
	u.result = u.undefined
	if stream := u.keyword("file"); stream != nil {
		u.writeTo(stream, u.anyText.carrying(u.carriedByAll()))
		return
	}
	if u.Path == "" {
		u.printed |= u.carriedByAll()
	}
	if u.Prints && len(u.args) > 0 {
		u.record(Fact{Op: Print, Target: u.export(u.combine(u.args, value.String(" "), false))})
	}
}
