package review

import (
	"regexp"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/reason"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/code"
	"github.com/waybill-dev/waybill/internal/host"
)

var (
	// rootOrHere matches a variable that the host sets, with a fallback to the current folder.
	rootOrHere = regexp.MustCompile(`\$\{(\w*PLUGIN_ROOT|\w+_PROJECT_DIR):?-\.?\}`)
	braced     = regexp.MustCompile(`\$\{([A-Z][A-Z0-9_]*)\}(\W|$)`)
	// isCosmetic matches the fields of a hook that say how it is shown, or how long it may take.
	isCosmetic = regexp.MustCompile(`^(group\.)?(suppressOutput|statusMessage|description|timeout|timeoutSec)$`).MatchString
)

var namesLabel = regexp.MustCompile(`(?i)^(name|version|author|(last_?)?updated|date|_?comment)$`).MatchString

// isLabel reports whether a change is to a key that no host is known to read, and that by its name only labels its file.
func isLabel(c evidence.Change) bool {
	return c.Reason == string(reason.UnknownField) && namesLabel(c.Name)
}

// isRespelled reports whether two texts differ at most in how they write a variable.
func isRespelled(before, after string) bool {
	plain := func(s string) string {
		return braced.ReplaceAllString(rootOrHere.ReplaceAllString(s, "$${$1}"), "$$$1$2")
	}
	return plain(before) == plain(after)
}

// isRespelledField goes by what is shown of a field, which for a digest is not all.
func isRespelledField(f pair[host.Field]) bool {
	return f.before != nil && f.after != nil && f.before.Shown != f.after.Shown && !strings.HasPrefix(f.after.Name, "digest of ") && isRespelled(f.before.Shown, f.after.Shown)
}

// isRespelledFile is isRespelled for a declaration. In code that is not read, braces can mean anything.
func isRespelledFile(before, after *snapshot.Entry) bool {
	old, oldIsText := text(before)
	current, isText := text(after)
	return oldIsText && isText && !code.IsCode(after) && isRespelled(string(old), string(current))
}
