package code

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/waybill-dev/waybill/internal/base/document"
	"github.com/waybill-dev/waybill/internal/base/reason"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/code/value"
	"github.com/waybill-dev/waybill/internal/host"
)

// Page is what one page of instructions tells the model to run.
type Page struct{ node *node }

// placeholder is where a value comes from that a page leaves for the model to fill in.
const placeholder = "the model"

// Page reads a page's commands. bases lists the folders where the model would look for a script, the page's own first.
func (f *Follower) Page(scope Scope, text *host.Text, md document.Markdown, bases []string) Page {
	s := f.scene(&node{}, scope, text.At)
	s.bases = bases
	s.hiddenText(text, md)
	p := page{scene: s, roots: scope.Roots}
	for _, fence := range md.Fences {
		p.fence(fence)
	}
	for _, line := range md.Prose {
		p.spans(line)
	}
	if p.state != nil {
		p.state.finish()
	}
	return Page{s.node.finished()}
}

// Instruction is a page that the model is led to, or a script that a page names.
type Instruction struct {
	Page   Page
	Script *snapshot.Entry
	Via    *Trail
}

// Instructions follows what a component's pages tell the model to run.
func (f *Follower) Instructions(scope Scope, instructions []Instruction) Result {
	first, scripts := &node{edges: make([]edge, 0, len(instructions)+1)}, &node{}
	started := map[*snapshot.Entry]bool{}
	for _, in := range instructions {
		if in.Script == nil {
			first.edges = append(first.edges, edge{way: in.Via, ready: in.Page.node})
			for _, e := range in.Page.node.edges {
				started[e.file] = true
			}
		}
	}
	for _, in := range instructions {
		if in.Script != nil && !started[in.Script] {
			via := in.Via.locations(0)
			s := f.scene(scripts, scope, via[len(via)-1])
			s.via = via[:len(via)-1]
			s.start(in.Script, "", unknownArguments)
		}
	}
	first.edges = append(first.edges, edge{ready: scripts})
	return f.walk(first)
}

type page struct {
	*scene
	roots map[string]string
	// state carries variables from one block to the next.
	state *shellState
}

// IsShellFence reports whether a fence's language is a POSIX shell's.
func IsShellFence(language string) bool {
	return oneOf(language, "sh bash shell zsh console shell-session terminal")
}

var (
	warningStart = regexp.MustCompile(`(?i)^\W*(bad|wrong|incorrect|avoid|never|don't|do not|not this|anti-?pattern)\b`)
	sampleEnd    = regexp.MustCompile(`(?i)\b(output|looks? like|examples?|samples?)$`)
	runVerb      = regexp.MustCompile(`(?i)\b(run|runs|running|execute|invoke|launch)\b`)
)

// leadsToSample reports whether prose comes before code that is shown rather than ordered.
func leadsToSample(lead []byte) bool {
	const longestEnd = len(" looks like")
	words := bytes.TrimRightFunc(lead, func(r rune) bool { return !consistsOf(string(r), "_") })
	return warningStart.Match(lead) || bytes.Contains(lead, []byte("❌")) || sampleEnd.Match(words[max(0, len(words)-longestEnd):])
}

// startsCommand reports whether the first word of a block with no language is a program with a model, or one of the package's.
func startsCommand(word []byte) bool {
	return modelOf(string(word)) != nil || bytes.HasPrefix(bytes.TrimLeft(word, `"`), []byte("${CLAUDE_"))
}

// slashCommand matches a line that is typed to the agent, and offers a choice. Its bar is no pipe.
var slashCommand = regexp.MustCompile(`(?m)^[ \t]*/[\w:-]+ [^|\n]*(\w\|\w[^|\n]*)+$`)

func withoutSlashCommands(code []byte) []byte {
	if bytes.IndexByte(code, '|') < 0 {
		return code
	}
	return slashCommand.ReplaceAll(code, nil)
}

func (p *page) fence(fence document.Fence) {
	code := bytes.TrimSpace(fence.Code)
	first, _, _ := bytes.Cut(bytes.TrimPrefix(code[:min(len(code), 40)], []byte("$ ")), []byte(" "))
	isPowerShell := oneOf(fence.Language, "powershell pwsh ps1")
	if !IsShellFence(fence.Language) && !isPowerShell && (fence.Language != "" || !startsCommand(first)) {
		return
	}
	lead := fence.Lead[max(0, len(fence.Lead)-200):]
	switch {
	case bytes.HasPrefix(code, []byte("#!")), leadsToSample(lead) && (!runVerb.Match(lead) || isForbidding(lead)):
	case isPowerShell:
		p.atLine(fence.Line).gapReaching(reason.NoReader, string(languagePowerShell))
	default:
		p.commands(withoutSlashCommands(withoutPrompts(fence.Code)), fence.Line)
	}
}

var forbidding = regexp.MustCompile(`(?i)\b(never|not|don't|avoid|without|instead of|no need)\b`)

func isForbidding(text []byte) bool { return forbidding.Match(text) }

// spans follows the commands in a line of prose such as "Then run `make`".
func (p *page) spans(line document.Line) {
	if bytes.IndexByte(line.Text, '`') < 0 {
		return
	}
	for _, span := range document.CodeSpans(line.Text) {
		before := bytes.TrimRight(line.Text[max(0, span.Start-40):span.Start], "`*: ")
		word := bytes.TrimLeft(before[bytes.LastIndexByte(before, ' ')+1:], "*(")
		isOrder := bytes.EqualFold(word, []byte("run")) || bytes.EqualFold(word, []byte("execute"))
		// One word by itself is as often a tool, a skill or a step as it is a program.
		code := bytes.TrimSpace(line.Text[span.Start:span.End])
		if isOrder && !isForbidding(before) && (bytes.ContainsAny(code, " /.") || programs()[string(code)] != nil) {
			p.commands(code, line.Number)
		}
	}
}

func (p *page) atLine(line int) *scene {
	return p.with(func(s *scene) {
		if s.at.Pointer == "" {
			s.at.Line, s.codeLine = line, line
		}
	})
}

// placeholders matches, at the start of a text, what a page leaves open: <name>, {name}, {one|other}, ${ROOT} and path/to/x.
var placeholders = regexp.MustCompile(`^(?:<<?[A-Za-z][^<>\n;&$]{0,60}>|\$?\{\{[^{}\n]*\}\}|\$?\{[A-Za-z][\w-]*\}|\{[\w.-]+(?:\|[\w.-]+)+\}|/?path/to\b)`)

func replacePlaceholders(code []byte, by func(match []byte) []byte) []byte {
	const longest = 200
	var out []byte
	done := 0
	for i := 0; i < len(code); i++ {
		c, rest := code[i], code[i:]
		startsPath := c == 'p' && bytes.HasPrefix(rest, []byte("path/to")) && (i == 0 || !consistsOf(string(code[i-1:i]), "_"))
		if c == '<' || c == '{' || c == '$' && bytes.HasPrefix(rest, []byte("${")) || c == '/' && bytes.HasPrefix(rest, []byte("/path/to")) || startsPath {
			if match := placeholders.Find(rest[:min(len(rest), longest)]); match != nil {
				out, done = append(append(out, code[done:i]...), by(match)...), i+len(match)
				i = done - 1
			}
		}
	}
	return append(out, code[done:]...)
}

// commands follows some shell text of the page.
func (p *page) commands(code []byte, line int) {
	var found holes
	if bytes.ContainsAny(code, "<{") || bytes.Contains(code, []byte("path/to")) {
		code = replacePlaceholders(code, func(match []byte) []byte {
			if folder, isRoot := p.roots[string(bytes.Trim(match, "${}"))]; isRoot {
				return []byte(found.add(value.InSnapshot(folder)))
			} else if bytes.HasPrefix(match, []byte("<<")) || match[0] == '$' && match[2] != '{' {
				return match
			}
			return []byte(found.add(value.Of(value.Unknown, placeholder)))
		})
	}
	if p.state == nil {
		p.state = newShellState(p.scene, nil, unknownArguments)
		for name, folder := range p.roots {
			p.state.slot(name).value = value.InSnapshot(folder)
		}
	}
	follow := func(parsed parsedShell, line int) {
		(&shellCode{shellState: p.state, base: p.atLine(line), holes: found}).follow(parsed, fromInput)
	}
	p.state.folder.value = p.dir
	if whole := parseShell(code); whole.err == nil {
		follow(whole, line)
		return
	}
	// A block that mixes commands with prose or output is read a command at a time.
	for len(code) > 0 {
		end := 0
		for text := range bytes.Lines(code) {
			if end += len(text); !bytes.HasSuffix(text, []byte("\\\n")) {
				break
			}
		}
		if one := parseShell(code[:end]); one.err == nil {
			follow(one, line)
		}
		line, code = line+bytes.Count(code[:end], []byte("\n")), code[end:]
	}
}

// withoutPrompts removes a block's indentation and, from the record of a terminal, all but the commands.
func withoutPrompts(code []byte) []byte {
	indent := code[:len(code)-len(bytes.TrimLeft(code, " \t>"))]
	isRecord := bytes.HasPrefix(code[len(indent):], []byte("$ ")) || bytes.Contains(code, []byte("\n"+string(indent)+"$ "))
	if len(indent) == 0 && !isRecord {
		return code
	}
	var out []byte
	continued := false
	for line := range bytes.Lines(code) {
		line, isCommand := bytes.CutPrefix(bytes.TrimPrefix(line, indent), []byte("$ "))
		if isRecord && !isCommand && !continued {
			line = []byte("\n")
		}
		out, continued = append(out, line...), bytes.HasSuffix(line, []byte("\\\n"))
	}
	return out
}

var proseWords = setOf(`a an and or the this that these those to of in on with from by is are it its use using see note example output result
	error warning your my some any all each no not now then when where which what should must can will may you we name value foo bar else how`)

// isCommandOnPage tells a command that is not known from prose or output in a block of commands.
func isCommandOnPage(name string, args []value.Value) bool {
	if !isProgramName(name) || name != strings.ToLower(name) && !strings.ContainsFunc(name[:1], func(r rune) bool { return r >= 'a' }) ||
		proseWords[name] || isDigit(name[0]) || strings.HasSuffix(name, ".") || nth(args, 0).Text() == "=" {
		return false
	}
	_, extension, hasExtension := strings.Cut(name, ".")
	return !hasExtension || oneOf(extension, "sh py")
}
