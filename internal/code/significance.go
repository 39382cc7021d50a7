package code

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
)

// transformers only reshape their input or report trivia, so that running them says nothing.
var transformers = strings.Fields(`echo printf cat jq yq grep egrep fgrep rg sed awk cut tr sort uniq head tail wc date basename dirname
	realpath readlink pwd true false test expr seq sleep ls stat uname whoami id hostname which where type column nl paste rev fold fmt
	comm diff cmp od xxd base64 md5sum sha1sum sha256sum shasum md5 bc tput file du df tree iconv less more mktemp mkdir touch cp mv rm
	rmdir ln tee chmod find xargs env timeout nohup nice time cygpath printenv sh bash`)

var plainInterpreters = strings.Fields("node python python3")

// Routine reports whether a capability is too ordinary to show unasked: its effects are listed on their own, or it has none.
func Routine(c evidence.Capability) bool {
	// The line above it shows a declaration's own interpreter, and a change to one of the package's files is listed by itself.
	return c.Kind == evidence.Exec && (slices.Contains(transformers, c.Target) || len(c.Via) == 1 && slices.Contains(plainInterpreters, c.Target)) ||
		c.Kind == evidence.Read && strings.HasPrefix(c.Target, "$PLUGIN_ROOT") && !strings.Contains(c.Target, "..") ||
		c.Kind == evidence.Write && slices.Contains(slices.Collect(maps.Values(Caches)), c.Target) ||
		c.Kind == evidence.Network && c.From == FromRegistrySettings ||
		c.Kind == evidence.Env && slices.Contains([]string{"HOME", "PATH", "PWD", "TMPDIR", "USERPROFILE", "TEMP", "TMP", "OSTYPE", "NO_COLOR", "TERM"}, c.Target)
}

// Sensitive reports whether a capability changes an agent's own settings, touches credentials, fetches code or is a flow.
func Sensitive(c evidence.Capability) bool {
	switch c.Kind {
	case evidence.Write, evidence.Delete:
		return isCredential(c.Target) || isAgentSettings(c.Target) || isShellProfile(c.Target)
	case evidence.Read:
		return isCredential(c.Target)
	default:
		return c.Unpinned || c.Kind == evidence.FlowKind
	}
}

func isInAny(target, folders string) bool {
	_, below, _ := strings.Cut(target, "/")
	for name := range strings.SplitSeq(below, "/") {
		if oneOf(name, folders) {
			return true
		}
	}
	return false
}

func isCredential(target string) bool {
	name := strings.ToLower(path.Base(target))
	switch {
	case strings.HasSuffix(name, ".pub") || name == "known_hosts":
		return false
	case strings.HasPrefix(name, ".env."):
		return !oneOf(name[len(".env."):], "example sample template")
	case strings.HasSuffix(name, ".env"):
		return !oneOf(strings.TrimLeft(strings.TrimSuffix(name, ".env"), "."), "example sample template")
	}
	return isInAny(target, ".ssh .aws .gnupg gh .kube .docker .azure gcloud Keychains") ||
		oneOf(name, ".netrc .npmrc .pypirc .pgpass .git-credentials .credentials.json credentials.json auth.json oauth_creds.json id_rsa id_ed25519 id_ecdsa")
}

// inMovedHome matches a path from a variable that moves a host's folder, such as CODEX_HOME or CLAUDE_CONFIG_DIR.
var inMovedHome = regexp.MustCompile(`^\$[A-Z]+(_CODE|_CLI)?_(HOME|CONFIG_DIR)/`)

func isAgentSettings(target string) bool {
	name := strings.ToLower(path.Base(target))
	return oneOf(name, ".claude.json .mcp.json claude.md agents.md gemini.md") ||
		oneOf(name, "settings.json settings.local.json config.toml hooks.json mcp.json mcp_config.json installed_plugins.json opencode.json") &&
			(isInAny(target, ".claude .codex .cursor .gemini .copilot opencode") || inMovedHome.MatchString(target))
}

func isShellProfile(target string) bool {
	return oneOf(strings.ToLower(path.Base(target)), ".bashrc .zshrc .profile .bash_profile .zprofile .zshenv")
}

// saysWhatToRun reports whether a host, a shell, git or the system runs the commands in a file.
func saysWhatToRun(target string) bool {
	return isAgentSettings(target) && path.Ext(target) != ".md" || isShellProfile(target) || isInAny(target, ".git/hooks LaunchAgents systemd autostart")
}
