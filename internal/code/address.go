package code

import (
	"net/netip"
	"strconv"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/code/value"
)

// fetches records a request to a URL. With bare, an address may lack its scheme, as curl's may.
func (s *scene) fetches(address value.Value, bare bool) {
	for _, a := range address.OrOpaque() {
		text, isLiteral := a.Literal()
		scheme, rest, hasScheme := strings.Cut(a.Prefix(), "://")
		hasScheme = hasScheme && consistsOf(scheme, "+")
		switch prefix := a.Prefix(); {
		case isLiteral && text == "", scheme == "file", strings.HasPrefix(prefix, "data:"), strings.HasPrefix(prefix, "blob:"), a.Has(value.Root):
		case hasScheme:
			s.reachesHost(rest, a)
		case strings.HasPrefix(prefix, "/") || strings.HasPrefix(prefix, "."):
			// Relative to a page, in code for a browser.
		case bare && (strings.Contains(prefix, ".") || strings.HasPrefix(prefix, "localhost")):
			s.reachesHost(prefix, a)
		case !isLiteral:
			s.reachesNetwork(Identity{Kind: evidence.Network, From: s.origin(a)}, a)
		}
	}
}

// connects records a connection to a host.
func (s *scene) connects(host value.Value) {
	for _, a := range host.OrOpaque() {
		text, isLiteral := a.Literal()
		if _, err := strconv.ParseUint(text, 10, 16); isLiteral && err == nil {
			// A port names no host.
			s.reachesHost("", value.Opaque[0])
		} else if isLiteral && s.extent == roughly && !strings.ContainsAny(text, ".:") && text != "localhost" && text != "" {
			// Where options are told apart so little, a bare word is more often the name of one.
			s.reachesHost("", value.Opaque[0])
		} else if !isLiteral || text != "" {
			s.reachesHost(a.Prefix(), a)
		}
	}
}

// reachesHost records the host with which text starts. text is what is known of the start of a.
func (s *scene) reachesHost(text string, a *value.Alt) {
	address := a
	// Credentials before the host are often the part that is not known.
	if len(a.Parts) > 1 && !strings.ContainsAny(text, "/@") {
		for i, part := range a.Parts[1:] {
			if before, after, found := strings.Cut(part.Text, "@"); part.Kind == value.Text && found && !strings.Contains(before, "/") {
				text, a = after, value.OfParts(a.Parts[i+1:])[0]
				break
			} else if part.Kind == value.Text && strings.Contains(part.Text, "/") {
				break
			}
		}
	}
	authority := text[:strings.IndexAny(text+"/", `/?#\`)]
	whole := len(authority) < len(text) || len(a.Parts) == 1
	name := strings.ToLower(authority[strings.LastIndexByte(authority, '@')+1:])
	if _, err := netip.ParseAddr(name); err == nil && whole {
		s.reachesNetwork(Identity{Kind: evidence.Network, Target: name}, address)
		return
	}
	if inner, _, closed := strings.Cut(strings.TrimPrefix(name, "["), "]"); closed {
		name, whole = inner, true
	} else if before, _, hasPort := strings.Cut(name, ":"); hasPort {
		name, whole = before, true
	}
	c := Identity{Kind: evidence.Network, From: s.origin(a)}
	switch {
	case name == "" || len(name) > 253 || !isHostName(name):
	case whole:
		c.Target = name
	case len(name) > 3:
		c.Target, c.Certainty, c.From = name, evidence.Prefix, ""
	}
	s.reachesNetwork(c, address)
}

// isHostName allows letters of any script, which a look-alike name would use.
func isHostName(name string) bool {
	return consistsOf(strings.Map(func(r rune) rune {
		if r > 0x7f && !isOddInPath(r) {
			return 'x'
		}
		return r
	}, name), ".-_:") && name[0] != '.' && name[0] != '-'
}
