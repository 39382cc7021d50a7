package hold

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/waybill-dev/waybill/internal/base/atomicfile"
)

// unseenAgents is how long a copy stays where processes cannot be listed. Claude Code keeps its own as long.
const unseenAgents = 14 * 24 * time.Hour

// agents names the hosts' programs, and interpreters those that start one from a script.
var (
	agents       = strings.Fields("claude codex gemini cursor cursor-agent copilot opencode code")
	interpreters = strings.Fields("node bun")
)

// process is a program that is running.
type process struct {
	argv    []string
	started time.Time
}

// uses reports whether a process names a copy, or is an agent that was started while hosts still started that copy.
func (p process) uses(dir string, retired time.Time) bool {
	program := p.argv[0]
	if slices.Contains(interpreters, programName(program)) && len(p.argv) > 1 {
		program = p.argv[1]
	}
	// Claude Code's own installer names the program after its version, in a folder called claude.
	parts := strings.FieldsFunc(strings.ToLower(program), func(r rune) bool { return r == '/' || r == '.' || r == '-' || r == ' ' })
	isAgent := slices.ContainsFunc(agents, func(name string) bool {
		return programName(strings.ToLower(program)) == name || name != "code" && slices.Contains(parts, name)
	})
	const slack = time.Minute // from the plan to the commit, and for a clock that was set
	return isAgent && p.started.Before(retired.Add(slack)) || slices.ContainsFunc(p.argv, func(word string) bool { return strings.Contains(word, dir) })
}

// prune removes the retired copies that nothing can be running from. The caller holds the lock.
func prune(running []process, canList bool) error {
	s, err := loadState()
	if err != nil || len(s.Retired) == 0 {
		return err
	}
	for copied, retired := range s.Retired {
		dir := copied.abs()
		isOwn := strings.Contains(filepath.ToSlash(dir), "/"+copiesFolder+"/")
		switch {
		case !isOwn && (!strings.Contains(filepath.ToSlash(dir), "/plugins/cache/") || codexCopy(filepath.Dir(dir)) == dir):
			// Codex has come to run this version again.
		case !canList && time.Since(retired) < unseenAgents || slices.ContainsFunc(running, func(p process) bool { return p.uses(dir, retired) }) || os.RemoveAll(dir) != nil:
			continue
		}
		delete(s.Retired, copied)
		for dir = filepath.Dir(dir); isOwn && strings.Contains(dir, copiesFolder) && os.Remove(dir) == nil; {
			dir = filepath.Dir(dir)
		}
	}
	file, err := statePath(holdsFile)
	if data := s.encode(); err == nil && data != nil {
		return atomicfile.Write(file, data, 0o600)
	}
	return cmp.Or(err, os.Remove(file))
}
