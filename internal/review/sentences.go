package review

import (
	"cmp"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/reason"
	"github.com/waybill-dev/waybill/internal/code"
)

// Consequence is one fact in plain words. Facts with the same words make one finding.
type Consequence struct {
	Topic evidence.Topic
	// Says is waybill's own text. Target, the subject's, completes it.
	Says, Target string
	// vague is set, to the start of Says, if the target is not known. A finding that starts so and knows more covers it.
	vague string
	order order
}

// order places a finding within its topic: what is new, then what works differently, then what is mostly a by-product.
type order int

const (
	gained order = iota
	repinned
	altered
	dropped
	redirected
	reworded
	slight
)

func (c Consequence) at(place order) Consequence {
	c.order = place
	return c
}

// to completes a start such as "Connects to" with what is known of a target.
func to(topic evidence.Topic, start, noun, target, from string) Consequence {
	switch {
	case target != "":
		return Consequence{Topic: topic, Says: start, Target: target}
	case from != "":
		return Consequence{Topic: topic, Says: start + " " + noun + " from", Target: from}
	}
	return Consequence{Topic: topic, Says: start + " " + noun + " chosen at run time", vague: start}
}

var flowing = map[evidence.FlowEnd]string{
	evidence.SecretFile: "a credential", evidence.WholeEnvironment: "the whole environment", evidence.Conversation: "the conversation", evidence.Download: "a download",
}

// OfFlow words a flow.
func OfFlow(flow evidence.Flow) Consequence {
	data := flowing[flow.From.Kind]
	isDownload, end := flow.From.Kind == evidence.Download, flow.To
	switch {
	case end.Kind == evidence.ToNetwork && isLoopback(end.Target):
		return Consequence{Topic: evidence.TopicReach, Says: "Sends " + data + " to this machine, at", Target: end.Target}
	case end.Kind == evidence.ToNetwork:
		return to(evidence.TopicOutflow, "Sends "+data+" to", "an address", end.Target, end.From)
	case end.Kind == evidence.ToAgentSettings:
		return Consequence{Topic: evidence.TopicPersistence, Says: "Writes " + data + " into", Target: end.Target}
	case isDownload && (end.Kind == evidence.ToEval || end.Target == ""):
		return to(evidence.TopicOutflow, "Runs code downloaded from", "an address", flow.From.Target, "")
	case end.Kind == evidence.ToEval:
		return Consequence{Topic: evidence.TopicUnasked, Says: "Runs code made from " + data}
	}
	topic := map[evidence.FlowEnd]evidence.Topic{evidence.Download: evidence.TopicOutflow, evidence.SecretFile: evidence.TopicCredential}[flow.From.Kind]
	return to(cmp.Or(topic, evidence.TopicReach), "Hands "+data+" to", "a program", end.Target, "")
}

func isLoopback(hostName string) bool {
	address, err := netip.ParseAddr(strings.Trim(hostName, "[]"))
	return hostName == "localhost" || err == nil && address.IsLoopback()
}

var (
	isSecretName = regexp.MustCompile(`(?i)(^|_)(TOKEN|SECRET|PASSWORD|PASSWD|PAT|CREDENTIALS?|(API|ACCESS|PRIVATE|SECRET)_?KEY)$`).MatchString
	isTokenCount = regexp.MustCompile(`(?i)(^|_)(PER|MAX|MIN)_TOKEN$`).MatchString
	// saysWhat and saysWhen match the fields that decide what a hook or a server does, and at which moments.
	saysWhat    = regexp.MustCompile(`(?i)^(command|args|bash|powershell|exec|url|httpUrl|prompt|tool|type|cwd|env|headers|digest of )`).MatchString
	saysWhen    = regexp.MustCompile(`^(event|matcher|if)$`).MatchString
	startsAgain = regexp.MustCompile(`/(LaunchAgents|LaunchDaemons|autostart|systemd|Startup|\.git/hooks|cron[.a-z]*|config\.fish)(/|$)`).MatchString
	// isTemporary matches a path in a folder from which no host or shell takes its settings.
	isTemporary = func(target string) bool { return inTemporary(target) && !strings.Contains(target, "..") }
	inTemporary = regexp.MustCompile(`^(/tmp|\$TMPDIR|~/\.cache|~/\.\w+/tmp)/`).MatchString
	pageKinds   = []string{"skill", "command", "agent"}
	schedulers  = []string{"crontab", "launchctl", "systemctl", "schtasks"}
	// everyday holds the programs that most scripts come to use. One more is listed with the code that changed.
	everyday = strings.Fields("git ps pgrep lsof kill pkill flock stty tty sysctl getconf nproc sw_vers wslpath setsid disown sync tar gzip gunzip unzip cksum uuidgen")
	// unguarded holds the tools for which no host asks anyway.
	unguarded = []string{"Read", "Grep", "Glob", "LS", "TodoWrite", "AskUserQuestion"}
)

// ofGain words a gain. Its topic is empty if the gain is too slight to lead with. elevated says that its file gains sudo.
func ofGain(change evidence.Change, elevated bool) Consequence {
	c := *change.Capability
	isTold := !c.When.AtLeast(evidence.Invoked)
	writes := c.Kind == evidence.Write || c.Kind == evidence.Delete
	verb := map[evidence.CapabilityKind]string{evidence.Read: "Reads", evidence.Write: "Writes", evidence.Delete: "Deletes"}[c.Kind]
	switch {
	case change.Shift == evidence.Redirected && c.Flow != nil:
		return Consequence{Topic: evidence.TopicReach, Says: "Still sends " + flowing[c.Flow.From.Kind] + ", now to an address from", Target: c.From, order: redirected}
	case change.Shift == evidence.Redirected:
		return to(evidence.TopicReach, "Connects to", "an address", "", c.From).at(reworded)
	case change.Shift == evidence.Pinned:
		return Consequence{Topic: evidence.TopicUnasked, Says: "Pins the version of", Target: c.Target, order: repinned}
	case change.Shift == evidence.PinnedAtRunTime:
		return Consequence{Topic: evidence.TopicUnasked, Says: "Pins, to a version that it works out as it runs:", Target: c.Target, order: repinned}
	case change.Shift == evidence.Unpinned:
		return Consequence{Topic: evidence.TopicOutflow, Says: "Drops the pin, and fetches the latest", Target: c.Target}
	case c.Flow != nil:
		return OfFlow(*c.Flow)
	case elevated && isInstall(c):
		return Consequence{Topic: map[bool]evidence.Topic{true: evidence.TopicPermission, false: evidence.TopicOutflow}[isTold], Says: "Uses sudo, and installs", Target: c.Target}
	case isElevating(c):
		return Consequence{Topic: evidence.TopicPermission, Says: "Runs commands as root, with " + c.Target, vague: "Uses sudo", order: altered}
	case isInstall(c) && isTold:
		return Consequence{Topic: evidence.TopicReach, Says: "Has the agent install", Target: c.Target}
	case c.Unpinned && c.Kind == evidence.Eval:
		return Consequence{Topic: evidence.TopicOutflow, Says: "Runs code that it downloads", vague: "Runs code downloaded from"}
	case c.Unpinned && !isTold:
		return to(evidence.TopicOutflow, "Fetches and runs the latest", "package", c.Target, c.From)
	case verb != "" && code.Sensitive(evidence.Capability{Kind: evidence.Read, Target: c.Target}):
		return Consequence{Topic: evidence.TopicCredential, Says: verb + " a credential,", Target: c.Target}
	case c.Kind == evidence.Env && isSecretName(c.Target) && !isTokenCount(c.Target):
		return Consequence{Topic: evidence.TopicCredential, Says: "Reads a credential,", Target: "$" + c.Target}
	case writes && (c.Sensitive || startsAgain(c.Target)) && !isTemporary(c.Target):
		return Consequence{Topic: evidence.TopicPersistence, Says: "Changes settings that outlast it:", Target: c.Target}
	case c.Kind == evidence.Exec && slices.Contains(schedulers, c.Target):
		return Consequence{Topic: evidence.TopicPersistence, Says: "Can schedule programs, with", Target: c.Target}
	case c.Kind == evidence.Grant && !slices.Contains(unguarded, c.Target):
		return Consequence{Topic: evidence.TopicPermission, Says: "May use without asking:", Target: c.Target}
	case c.Kind == evidence.Network:
		return to(evidence.TopicReach, "Connects to", "an address", c.Target, c.From)
	case c.Kind == evidence.Dependency:
		return to(evidence.TopicReach, "Depends on", "a package", c.Target, c.From)
	case c.Kind == evidence.Exec && (slices.Contains(everyday, c.Target) || isTold && c.Target+c.From == ""):
	case c.Kind == evidence.Exec:
		return to(evidence.TopicReach, map[bool]string{true: "Has the agent run", false: "Runs"}[isTold], "a program", c.Target, c.From).at(map[bool]order{true: slight}[c.Target == "" || isTold])
	case c.Kind == evidence.Write && c.When.AtLeast(evidence.Automatic) && change.Shift != evidence.Beside && projectEntry(c.Target) != "":
		return Consequence{Topic: evidence.TopicReach, Says: "Writes something new into your project:", Target: c.Target, order: altered}
	case c.Kind == evidence.Eval:
		return Consequence{Topic: evidence.TopicUnread, Says: "Runs code that is made at run time"}
	}
	return Consequence{}
}

func isElevating(c evidence.Capability) bool {
	return c.Kind == evidence.Exec && slices.Contains([]string{"sudo", "doas", "pkexec"}, c.Target)
}

// isInstall reports whether a command fetches a named package at its latest. One that a launcher or a registry's client names has a source.
func isInstall(c evidence.Capability) bool {
	return c.Kind == evidence.Dependency && c.Unpinned && c.Target != "" && c.Source == "" && c.Class != evidence.Declared
}

// ofLoss words a loss that a user would notice, or that is the point of a fix. Others are only listed.
func ofLoss(change evidence.Change, elevated bool) Consequence {
	c, stops := *change.Capability, "No longer"
	if change.Shift == evidence.Demoted {
		stops = "No longer, unless asked,"
	}
	said := Consequence{Topic: evidence.TopicReach, Target: c.Target, order: dropped}
	switch {
	case !c.When.AtLeast(evidence.Automatic):
		return Consequence{}
	case change.Shift == evidence.SettingsDropped:
		said.Says = "No longer reads your settings in"
	case isElevating(c):
		said.Says, said.Target, said.vague = stops+" uses "+c.Target, "", "No longer uses sudo"
	case isInstall(c) && elevated:
		said.Says = "No longer uses sudo unasked, to install"
	case isInstall(c):
		said.Says = stops + " installs"
	default:
		return Consequence{}
	}
	return said
}

// loads reports whether a component's loading changes, to some state.
func loads(c evidence.Change, state evidence.Loads) bool {
	return slices.ContainsFunc(c.Details, func(d evidence.FieldChange) bool { return d.Field == "loads" && d.After == string(state) })
}

// AnswerWords says what each of a hook's answers does.
var AnswerWords = map[string]string{
	"approve": "approve a tool call", "block": "block", "ask": "ask you", "rewrite": "rewrite a tool's input or output", "context": "add to the model's context",
}

// ofComponent words a change to a component. Its topic is empty if the component's own line says it all.
func ofComponent(c evidence.Change) Consequence {
	label, isNew := c.Kind+" "+c.Name, c.Change == evidence.Added || slices.Contains(c.Fields, "loads")
	isDeclared := slices.ContainsFunc(c.Fields, func(field string) bool { return field != "files" && field != "instructions" && !granting(field) })
	switch {
	case c.Loosens && c.Shift != evidence.NoRefusalSeen:
		return Consequence{Topic: evidence.TopicPermission, Says: "Lifts a restriction:", Target: label}
	case loads(c, evidence.LoadsNo):
		return Consequence{Topic: evidence.TopicReach, Says: "No longer loads:", Target: label, order: altered}
	case c.Change == evidence.Removed && c.When.AtLeast(evidence.Automatic) && (c.Kind == "hook" || c.Kind == "mcp-server"):
		return Consequence{Topic: evidence.TopicReach, Says: "No longer runs", Target: label, order: dropped}
	case c.Change == evidence.Removed || c.Narrows:
	case c.Change == evidence.UnknownDelta:
		return Consequence{Topic: evidence.TopicUnread, Says: "Changes what could not be read:", Target: label}
	case c.Kind == "policy" || c.Kind == "approvals" && c.Change == evidence.Added && c.Digest != "":
		return Consequence{Topic: evidence.TopicPermission, Says: "Changes what is allowed:", Target: label}
	case c.Kind == "mcp-tool" && isNew:
		return Consequence{Topic: evidence.TopicReach, Says: "Gives the agent the tool", Target: c.Name}
	case c.Kind == "mcp-tool" && isDeclared:
		return Consequence{Topic: evidence.TopicReach, Says: "Changes the description or inputs of the tool", Target: c.Name}
	case (c.Change == evidence.Added || loads(c, evidence.LoadsYes)) && !c.When.AtLeast(evidence.Automatic) && slices.Contains(pageKinds, c.Kind):
		return Consequence{Topic: evidence.TopicReach, Says: "Gives the agent new instructions:", Target: label}
	case !c.When.AtLeast(evidence.Invoked) || c.Kind == "approvals":
	case c.Kind == "dependency" && isNew:
		return Consequence{Topic: evidence.TopicReach, Says: "Depends on", Target: c.Name}
	case c.Kind == "dependency":
		return Consequence{Topic: evidence.TopicReach, Says: "Takes another version of", Target: c.Name}
	case (c.Kind == "listing" || c.Kind == "pin") && isNew:
		return Consequence{Topic: evidence.TopicReach, Says: "Fetches a new package:", Target: c.Name}
	case c.Kind == "listing" || c.Kind == "pin":
		return Consequence{Topic: evidence.TopicReach, Says: "Changes what is fetched as", Target: c.Name}
	case c.Kind == "file" && c.Details[0].Before == string(evidence.Unreferenced) && !isManifest(path.Base(c.Name)):
		return Consequence{Topic: evidence.TopicUnasked, Says: "Starts to use what it only shipped:", Target: c.Name, order: altered}
	case c.Kind == "file" || c.Kind == "lockfile" || c.Kind == "user-config" || !c.When.AtLeast(evidence.Automatic) && c.Kind != "hook" && c.Kind != "mcp-server":
	case c.Kind == "setting" && isLabel(c):
	case c.Kind == "setting" && (isNew || isDeclared):
		return Consequence{Topic: evidence.TopicUnasked, Says: "Changes the agent's setting", Target: c.Name}
	case isNew && c.When == evidence.Install:
		return Consequence{Topic: evidence.TopicUnasked, Says: "Runs at install:", Target: label}
	case loads(c, evidence.LoadsYes):
		return Consequence{Topic: evidence.TopicUnasked, Says: "Starts to load, and runs without asking:", Target: label}
	case isNew:
		return Consequence{Topic: evidence.TopicUnasked, Says: "Runs without asking:", Target: label}
	case slices.Contains(c.Answers, "approve"):
		return Consequence{Topic: evidence.TopicPermission, Says: "Can now " + AnswerWords["approve"] + ":", Target: label}
	case slices.ContainsFunc(c.Details, func(d evidence.FieldChange) bool { return saysWhat(d.Field) && !d.FollowsRename && !d.Slight }):
		return Consequence{Topic: evidence.TopicUnasked, Says: "Changes what is started by", Target: label, order: altered}
	case slices.ContainsFunc(c.Fields, saysWhen):
		return Consequence{Topic: evidence.TopicUnasked, Says: "Changes when it runs:", Target: label, order: altered}
	case c.Shift == evidence.NewText:
		return Consequence{Topic: evidence.TopicReach, Says: "Has new text for the model in", Target: label, order: reworded}
	case len(c.Answers) > 0:
		return Consequence{Topic: evidence.TopicReach, Says: "Can now " + AnswerWords[c.Answers[0]] + ":", Target: label, order: reworded}
	case c.Shift == evidence.ApproverEdited:
		return Consequence{Topic: evidence.TopicReach, Says: "Edits the logic that can approve a tool call:", Target: label, order: reworded}
	}
	return Consequence{}
}

// ofGap words a gap that the update brings, or a changed file that is unread as a whole. Other old gaps are only counted.
func ofGap(g evidence.ReviewGap, file *evidence.FileChange) Consequence {
	// A bundle that is too complex to follow is still searched, and is so in every release.
	fileChanged := file != nil && !file.VersionOnly && !file.Respelled && (!file.Generated || g.Code != string(reason.CodeTooComplex))
	switch {
	case g.Status == "changed" && g.Code == string(reason.FetchFailed) && path.Base(g.At.Path) == "package.json":
		// A dependency that changes has its own finding.
	case g.Status == "new" && g.Code == string(reason.FetchFailed):
		// What follows a semicolon is advice, which the gap's own line gives.
		cause, _, _ := strings.Cut(g.Detail, ";")
		return Consequence{Topic: evidence.TopicUnread, Says: "Could not fetch what runs:", Target: cause}
	case g.Status == "new":
		return Consequence{Topic: evidence.TopicUnread, Says: "Has something new that was not read, in", Target: g.At.Path}
	case g.Status == "changed" && fileChanged && (len(g.Components) == 0 || g.At.String() == g.At.Path):
		return Consequence{Topic: evidence.TopicUnread, Says: "Changes what could not be read:", Target: g.At.Path}
	}
	return Consequence{}
}
