package host

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/document"
	"github.com/waybill-dev/waybill/internal/base/reason"
	"github.com/waybill-dev/waybill/internal/base/redact"
	"github.com/waybill-dev/waybill/internal/base/shell"
)

// addFields adds every member of an object, known or not, so that no change to one goes unseen.
func (c *Component) addFields(object *document.Node, except ...string) {
	for _, member := range object.Members() {
		switch {
		case slices.Contains(except, member.Key):
		case member.Is(document.Object) && slices.Contains([]string{"env", "headers", "environment", "source"}, member.Key):
			for _, inner := range member.Members() {
				c.addField(member.Key+"."+inner.Key, inner)
			}
		default:
			c.addField(member.Key, member)
		}
	}
}

func (c *Component) addField(name string, node *document.Node) {
	meaning := node.Canonical()
	if meaning == "[]" && name == "args" && c.Kind != "hook" || meaning == "null" {
		return // the same as leaving it out
	}
	c.Fields = append(c.Fields, Field{Name: safeName(name), Meaning: meaning, Shown: shown(node, meaning), At: node.At()})
}

func shown(node *document.Node, canonical string) string {
	switch {
	case node.Is(document.String):
		return node.Text
	case node.Is(document.Array) && len(node.Strings()) == len(node.Items()) && len(node.Items()) > 0:
		return shell.Join(node.Strings())
	}
	return canonical
}

// mean replaces the meaning of a field that the component has.
func (c *Component) mean(name, meaning string) {
	for i := range c.Fields {
		if c.Fields[i].Name == name {
			c.Fields[i].Meaning = meaning
		}
	}
}

// dropFields removes fields that are compared in another way, or not at all.
func (c *Component) dropFields(names ...string) {
	c.Fields = slices.DeleteFunc(c.Fields, func(f Field) bool { return slices.Contains(names, f.Name) })
}

// dropDefault removes the named fields where they only spell out the host's default.
func (c *Component) dropDefault(meaning string, names ...string) {
	c.Fields = slices.DeleteFunc(c.Fields, func(f Field) bool { return f.Meaning == meaning && slices.Contains(names, f.Name) })
}

// markProse marks fields that only inform, whose line wrapping means nothing.
func (c *Component) markProse(names ...string) {
	for i, f := range c.Fields {
		if slices.Contains(names, f.Name) {
			c.Fields[i].Prose, c.Fields[i].Meaning = true, strings.Join(strings.Fields(f.Shown), " ")
		}
	}
}

// asSet makes the order of a list field mean nothing.
func (c *Component) asSet(name string, items []string) {
	c.mean(name, strings.Join(slices.Compact(slices.Sorted(slices.Values(items))), "\n"))
}

// runShell records a field that the host gives to a shell.
func (r *Reader) runShell(c *Component, node *document.Node, language string) {
	if node.Str() == "" {
		return
	}
	c.Runs = append(c.Runs, Run{Command: node.Text, Language: language, At: node.At()})
	if c.Summary == "" {
		c.Summary = node.Text
	}
	if language != "" {
		return
	}
	variables := slices.Collect(maps.Keys(c.Roots))
	c.mean(node.Key, shell.Canonical(node.Text, variables))
	r.noteForeignRoot(c, node)
	if shell.Unquoted(node.Text, variables) {
		r.warn(reason.UnquotedRoot, node.At(), "")
	}
}

// runProgram records a program that the host starts without a shell.
func (c *Component) runProgram(program, args, env *document.Node) {
	run := Run{Argv: append(program.Strings(), args.Strings()...), At: program.At()}
	if len(run.Argv) == 0 {
		return
	}
	run.Env = environment(env)
	c.Runs, c.Summary = append(c.Runs, run), shell.Join(run.Argv)
}

// maxStated bounds the capabilities that one package declares, as one string can list millions.
const maxStated = 100_000

// can records a capability that the declaration states.
func (c *Component) can(kind evidence.CapabilityKind, target string, at evidence.Location) *evidence.Capability {
	if c.pkg.stated++; c.pkg.stated > maxStated {
		// Each component that loses one has a gap, so that a review sees its file change.
		if !c.cutShort {
			c.cutShort, c.pkg.Gaps = true, append(c.pkg.Gaps, NewGap(reason.DocumentTooComplex, evidence.Automatic, at, "too many capabilities"))
		}
		return &evidence.Capability{}
	}
	c.Capabilities = append(c.Capabilities, evidence.Capability{
		Kind: kind, Target: safeName(target), Certainty: evidence.Literal, Class: evidence.Declared, At: at,
	})
	return &c.Capabilities[len(c.Capabilities)-1]
}

// connect records that the host connects to the address in a field.
func (c *Component) connect(node *document.Node) {
	address := node.Str()
	if address == "" {
		return
	}
	c.Summary = address
	if name := hostOf(defaulted.ReplaceAllString(address, "$1")); name != "" {
		c.can(evidence.Network, name, node.At())
	}
	if hostOf(address) != "" {
		return
	}
	capability := c.can(evidence.Network, "", node.At())
	capability.Certainty = evidence.UnknownTarget
	if names := variablesIn(address); len(names) > 0 {
		capability.From = "$" + names[0]
	}
}

// defaulted matches a variable with the value that it has when it is not set.
var defaulted = regexp.MustCompile(`\$\{\w+:-([^{}]*)\}`)

// hostOf returns the host of an address, or "" if a variable decides that.
func hostOf(address string) string {
	_, rest, _ := strings.Cut(address, "://")
	authority := rest[:strings.IndexAny(rest+"/", "/?#")]
	parsed, err := url.Parse("//" + authority[strings.LastIndexByte(authority, '@')+1:])
	if err != nil || strings.Contains(parsed.Host, "$") || strings.HasPrefix(address, "$") {
		return ""
	}
	return strings.ToLower(parsed.Hostname())
}

// expandsEnv records the user's variables that the host puts into some fields.
func (c *Component) expandsEnv(nodes ...*document.Node) {
	for _, node := range nodes {
		c.expandsEnv(append(node.Items(), node.Members()...)...)
		for _, name := range variablesIn(node.Str()) {
			if _, isRoot := c.Roots[name]; !isRoot && !isHostVariable(name) {
				c.can(evidence.Env, name, node.At())
			}
		}
	}
}

// variablesIn returns the names in text's ${NAME}, ${NAME:-default} and ${env:NAME}.
func variablesIn(text string) []string {
	var names []string
	for _, after := range strings.Split(text, "${")[1:] {
		after = strings.TrimPrefix(after, "env:")
		end := strings.IndexFunc(after, func(r rune) bool { return r != '_' && r != '.' && !isAlphanumeric(r) })
		if end > 0 && (after[end] == '}' || after[end] == ':') {
			names = append(names, after[:end])
		}
	}
	return names
}

func isAlphanumeric(r rune) bool {
	return '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}

// grant records the tools that a field lets the component use.
func (c *Component) grant(node *document.Node) {
	if node == nil {
		return
	}
	tools := toolList(node)
	c.asSet(node.Key, tools)
	for _, tool := range tools {
		c.can(evidence.Grant, redact.Mask(tool), node.At())
		c.When = c.When.Max(evidence.Invoked)
	}
}

// toolList splits tools that are written as a list, or with spaces or commas, which do not count inside parentheses.
func toolList(node *document.Node) []string {
	var tools []string
	for _, text := range node.Strings() {
		depth := 0
		for _, tool := range strings.FieldsFunc(text, func(r rune) bool {
			switch r {
			case '(':
				depth++
			case ')':
				depth = max(depth-1, 0)
			}
			return depth == 0 && strings.ContainsRune(", \t\n[]\"'", r)
		}) {
			// "Bash(git:*)" is the older spelling of "Bash(git *)".
			if prefix, old := strings.CutSuffix(tool, ":*)"); old && strings.HasPrefix(tool, "Bash(") {
				tool = prefix + " *)"
			}
			tools = append(tools, tool)
		}
	}
	return tools
}

func environment(env *document.Node) map[string]string {
	if len(env.Members()) == 0 {
		return nil
	}
	variables := map[string]string{}
	for _, variable := range env.Members() {
		variables[variable.Key] = variable.Scalar()
	}
	return variables
}

// setEnv gives every run the variables that a field sets.
func (c *Component) setEnv(env *document.Node) {
	for i := range c.Runs {
		c.Runs[i].Env = environment(env)
	}
}

// isHostVariable reports whether a host fills in a name itself, rather than from the user's environment.
func isHostVariable(name string) bool {
	return strings.HasPrefix(name, "CLAUDE_P") || strings.Contains(name, ".") || slices.Contains(projectVariables, name) ||
		slices.Contains([]string{"PLUGIN_DATA", "pathSeparator", "userHome", "input"}, name)
}

// noteForeignRoot warns of a path that starts at another host's root variable, which this host leaves empty.
func (r *Reader) noteForeignRoot(c *Component, command *document.Node) {
	text := strings.NewReplacer("{", "", "}", "", `"`, "").Replace(command.Text)
	for _, name := range []string{"CLAUDE_PLUGIN_ROOT", "CURSOR_PLUGIN_ROOT", "PLUGIN_ROOT", "extensionPath"} {
		if _, isSet := c.Roots[name]; !isSet && !r.project && strings.Contains(text, "$"+name+"/") && !strings.Contains(text, name+"=") {
			r.warn(reason.ForeignRoot, command.At(), name)
		}
	}
}

// runMarked records the values below a node that start with "!", for which the host runs the rest in a shell.
func (r *Reader) runMarked(c *Component, node *document.Node) {
	for _, member := range node.Members() {
		if command, isCommand := strings.CutPrefix(member.Str(), "!"); isCommand {
			c.Runs = append(c.Runs, Run{Command: command, At: member.At()})
		}
		r.runMarked(c, member)
	}
}
