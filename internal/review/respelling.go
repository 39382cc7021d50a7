package review

import (
	"regexp"

	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/code"
)

var (
	// rootOrHere matches a variable that the host sets, with a fallback to the current folder.
	rootOrHere = regexp.MustCompile(`\$\{(\w*PLUGIN_ROOT|\w+_PROJECT_DIR):?-\.?\}`)
	braced     = regexp.MustCompile(`\$\{([A-Z][A-Z0-9_]*)\}(\W|$)`)
	// isCosmetic matches the fields of a hook that say how it is shown, or how long it may take.
	isCosmetic = regexp.MustCompile(`^(group\.)?(suppressOutput|statusMessage|description|timeout|timeoutSec)$`).MatchString
)

// isRespelled reports whether two texts differ at most in how they write a variable.
func isRespelled(before, after string) bool {
	plain := func(s string) string {
		return braced.ReplaceAllString(rootOrHere.ReplaceAllString(s, "$${$1}"), "$$$1$2")
	}
	return plain(before) == plain(after)
}

// isRespelledFile is isRespelled for a declaration. In code that is not read, braces can mean anything.
func isRespelledFile(before, after *snapshot.Entry) bool {
	old, oldIsText := text(before)
	current, isText := text(after)
	return oldIsText && isText && !code.IsCode(after) && isRespelled(string(old), string(current))
}
