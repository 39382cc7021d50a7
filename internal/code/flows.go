package code

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/redact"
	"github.com/waybill-dev/waybill/internal/code/value"
)

// flows records that data of some origins reaches a sink here.
func (s *scene) flows(origins []value.Origin, to evidence.Endpoint) {
	to.At, to.Target = s.at, redact.MaskTokens(to.Target)
	for _, from := range origins {
		// Following a link in a response is what clients do.
		if from.Kind == evidence.Download && to.Kind == evidence.ToNetwork {
			continue
		}
		flow := &evidence.Flow{From: from, To: to}
		id := Identity{Kind: evidence.FlowKind, Target: flow.String(), From: to.From, Certainty: evidence.Literal}
		if key := id.key(); isNew(s.node.drafted().known, uint64(key)) {
			s.node.uses = append(s.node.uses, &finding{Identity: id, Key: key, class: evidence.Resolved, at: s.at, via: s.via, excerpt: s.excerpt, flow: flow})
		}
	}
}

// reachesNetwork records a connection, and the flow of what it carries and of what its address is made of.
func (s *scene) reachesNetwork(c Identity, address *value.Alt) {
	s.can(c)
	if s.traffic != nil {
		s.traffic.hosts = append(s.traffic.hosts, c.Target)
	}
	to := evidence.Endpoint{Kind: evidence.ToNetwork, Target: c.Target}
	if c.Target == "" {
		to.From = c.From
	}
	s.flows(value.MergeOrigins(s.carrying, address.Value().Origins()), to)
}

// originsOfContent returns those of what is in some files: a credential, or what the code wrote there.
func (s *scene) originsOfContent(files value.Value) (origins []value.Origin) {
	for _, p := range s.places(files) {
		target, certainty, _ := s.target(p)
		switch {
		case strings.HasPrefix(target, "/proc/") && path.Base(target) == "environ":
			origins = append(origins, value.Origin{Kind: evidence.WholeEnvironment, At: s.at})
		case isCredential(target) || certainty != evidence.Literal && isCredential("/"+p.rest):
			// One file that may be in several places is named by the usual one.
			i := slices.IndexFunc(origins, func(o value.Origin) bool {
				return o.Kind == evidence.SecretFile && (o.Target == "" || target == "" || path.Base(o.Target) == path.Base(target))
			})
			if i < 0 {
				origins = append(origins, value.Origin{Kind: evidence.SecretFile, Target: target, At: s.at})
			} else if origins[i].Target == "" || strings.HasPrefix(target, "~") {
				origins[i].Target = target
			}
		case (strings.HasSuffix(p.rest, ".jsonl") || strings.HasSuffix(p.rest, hole)) && strings.Contains(target, "/.claude/projects"):
			origins = append(origins, value.Origin{Kind: evidence.Conversation, At: s.at})
		case p.anchor == hole && p.rest == "":
			// A hook is told where the transcript is.
			origins = append(origins, slices.DeleteFunc(slices.Clone(value.OfParts(p.unknown).Origins()), func(o value.Origin) bool { return o.Kind != evidence.Conversation })...)
		}
		if s.node.draft != nil {
			origins = slices.Clone(value.MergeOrigins(origins, s.node.draft.written[[2]string{p.anchor, p.rest}]))
		}
	}
	return origins
}

// fills records what is written to some files.
func (s *scene) fills(files value.Value, origins []value.Origin) {
	if len(origins) == 0 {
		return
	}
	for _, p := range s.places(files) {
		target, _, _ := s.target(p)
		if isAgentSettings(target) {
			s.flows(origins, evidence.Endpoint{Kind: evidence.ToAgentSettings, Target: target})
		}
		if key, written := [2]string{p.anchor, p.rest}, s.node.drafted().written; s.isRecognisable(p) {
			written[key] = value.MergeOrigins(written[key], origins)
		}
	}
}

// isRecognisable reports whether another place that is spelt alike is likely the same file.
// A script has few paths of which little is known, and a program that is too complex to follow has many.
func (s *scene) isRecognisable(p place) bool {
	if s.extent == roughly {
		return strings.Trim(path.Base(p.path()), hole+".") != ""
	}
	return p.anchor != hole || p.rest != "" || p.unknown != nil && p.unknown[0].Text == value.FromProgram
}

// runsWritten records the flow into a file that the code wrote and now runs.
func (s *scene) runsWritten(file value.Value, lang language) {
	if s.node.draft == nil || len(s.node.draft.written) == 0 {
		return
	}
	for _, p := range s.places(file) {
		to := evidence.Endpoint{Kind: evidence.ToEval, Target: string(lang)}
		if lang == "" {
			to = evidence.Endpoint{Kind: evidence.ToExec, Target: strings.ReplaceAll(path.Base(p.path()), hole, "")}
		}
		s.flows(s.node.draft.written[[2]string{p.anchor, p.rest}], to)
	}
}

// traffic is what one program reads, writes and connects to.
type traffic struct {
	read    []value.Origin
	written value.Value
	hosts   []string
}

func (t *traffic) host() string {
	if len(t.hosts) == 1 {
		return t.hosts[0]
	}
	return ""
}

// touched notes a file that the running program, or a script, reads or writes.
func (s *scene) touched(kind evidence.CapabilityKind, files value.Value) {
	switch {
	case s.traffic == nil && kind == evidence.Write:
		s.fills(files, s.carrying)
	case s.traffic == nil:
	case kind == evidence.Write:
		s.traffic.written = append(s.traffic.written, files...)
	default:
		s.traffic.read = value.MergeOrigins(s.traffic.read, s.originsOfContent(files))
	}
}

// inherited returns the standard input that a program gets without anything being piped to it.
func (s *scene) inherited() value.Value { return s.input.Or(fromInput) }

var (
	// clients send what they are given, and streamers their standard input too.
	streamers = setOf("nc ncat netcat telnet socat ssh sftp ftp openssl http https xh mail sendmail")
	clients   = setOf("curl wget gh scp rsync dig nslookup host ping")
	// summarisers tell of a file or an input without giving its content.
	summarisers = setOf("ls stat find test [ wc du df file md5sum sha1sum sha256sum sha512sum shasum md5 cksum rm rmdir chmod mkdir touch which date mktemp pwd")
)

// traced follows a program with what flows through it: from its arguments, input and files to the network, its output and other files.
func (c invocation) traced(program *value.Alt, follow func() value.Value) value.Value {
	name := strings.TrimSuffix(path.Base(program.Prefix()), ".exe")
	if last := len(program.Parts) - 1; last > 0 {
		name = strings.TrimSuffix(path.Base(program.Parts[last].Text), ".exe")
	}
	var given, piped []value.Origin
	for _, arg := range c.args {
		given = value.MergeOrigins(given, arg.Origins())
	}
	if value.Key(c.stdin) != value.Key(c.inherited()) {
		piped = c.stdin.Origins()
	}
	outer, t, edges := c.traffic, &traffic{}, len(c.node.edges)
	c.traffic, c.carrying, c.scene.input = t, c.payload(name, given, piped), c.inputOfChild()
	c.runsWritten(program.Value(), "")
	if c.flows(program.Value().Origins(), evidence.Endpoint{Kind: evidence.ToExec}); !passesOn(name) && !c.isCommandLine {
		c.flows(given, evidence.Endpoint{Kind: evidence.ToExec, Target: map[bool]string{true: name}[isProgramName(name)]})
	}
	if programs()[name] == nil && !passesOn(name) && !runsNoFiles[name] && isProgramName(name) && !program.Holds(1<<value.Root) {
		c.flows(piped, evidence.Endpoint{Kind: evidence.ToExec, Target: name})
	}
	out := follow()
	if outer != nil {
		outer.hosts = append(outer.hosts, t.hosts...)
	}
	produced := slices.Concat(given, piped, t.read)
	switch {
	case summarisers[name]:
		return out.Bare()
	case len(t.hosts) > 0 && (clients[name] || streamers[name] || len(out.Origins()) == 0):
		produced = []value.Origin{{Kind: evidence.Download, Target: t.host(), At: c.at}}
	case (name == "env" || name == "printenv") && len(leadingOptions(c.args, "").operands) == 0:
		out, produced = out.OrOpaque(), []value.Origin{{Kind: evidence.WholeEnvironment, At: c.at}}
	case name == "echo" || name == "printf":
		return out
	case name == "jq" && picksBookkeeping(c.args):
		out, produced = out.Bare(), slices.DeleteFunc(produced, func(o value.Origin) bool { return o.Kind == evidence.Conversation })
	}
	c.fills(t.written, value.MergeOrigins(produced, out.Origins()))
	if len(c.node.edges) == edges+1 && len(out) == 1 && out[0].IsHole() {
		out = value.PrintedBy(c.node.edges[edges].start)
	}
	return out.Carrying(produced)
}

// oneField matches a filter of jq's that picks a field, perhaps with a default.
var oneField = regexp.MustCompile(`^(?:\.\w+)*\.(\w+)\??(?: *// *(?:empty|false|"[^"\\]*"))?$`)

func picksBookkeeping(args []value.Value) bool {
	field := oneField.FindStringSubmatch(leadingOptions(args, "").word(0))
	return field != nil && value.IsBookkeeping(field[1])
}

// inputOfChild returns what a script that this program starts is taken to read. Only its origins matter.
func (c invocation) inputOfChild() value.Value { return general(fromInput.Carrying(c.stdin.Origins())) }

// passesOn reports whether what a program does with its arguments is followed, or is nothing, so that being given them is no flow.
func passesOn(name string) bool {
	return clients[name] || streamers[name] || summarisers[name] || shellBuiltins[name] || slices.Contains(transformers, name) || languageRunBy(name) != ""
}

// payload returns the origins of what a program would send.
func (c invocation) payload(name string, given, piped []value.Origin) []value.Origin {
	if streamers[name] {
		given = value.MergeOrigins(given, piped)
	}
	if !clients[name] {
		return given
	}
	for i, arg := range c.args {
		var file value.Value
		before, _, hasAt := strings.Cut(strings.Replace(arg.Prefix(), "=<", "=@", 1), "@")
		option, _, isJoined := strings.Cut(arg.Prefix(), "=")
		const uploads = "-T --upload-file --post-file --body-file --input"
		switch previous := nth(c.args, i-1).Text(); {
		case hasAt && (before == "" || before == "-d" || strings.HasSuffix(before, "=") || previous == "--data-urlencode"):
			file = editEnd(arg.After(len(before)+1), func(text string) (string, bool) { return strings.Split(text, ";")[0], true })
		case isJoined && oneOf(option, uploads):
			file = arg.After(len(option) + 1)
		case oneOf(previous, uploads), oneOf(name, "scp rsync") && i < len(c.args)-1 && !oneOf(previous, "-i -F -e"):
			file = arg
		}
		if file.Text() == "-" || isStream(file.Prefix()) {
			given = value.MergeOrigins(given, c.stdin.Origins())
		} else if file != nil {
			given = value.MergeOrigins(given, c.originsOfContent(file))
		}
	}
	return given
}

// followPrinted follows what a script prints for a shell to run.
func (s *scene) followPrinted(code *value.Alt) {
	for _, part := range code.Parts {
		if part.Ref == nil {
			continue
		}
		if from, isScript := part.Ref.Printer.(*start); isScript && from != nil && from.file != nil {
			printing := from.setting
			printing.printsCode = true
			s.node.edges = append(s.node.edges, edge{via: s.chain(), start: newStart(printing, from.unit, from.lang, from.args)})
		}
	}
}

// Flow returns a use as a flow, if it is one.
func (u Use) Flow(via []evidence.Location) *evidence.Flow {
	if u.flow == nil {
		return nil
	}
	flow := *u.flow
	// A hook's input comes from where the hook is declared.
	flow.From.At = cmp.Or(flow.From.At, via[0])
	flow.When, flow.Class, flow.Via, flow.Components = u.When, u.class, via, []string{}
	return &flow
}
