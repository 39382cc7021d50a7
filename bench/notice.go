package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/waybill-dev/waybill/internal/base/testkit"
)

func init() {
	comparisons = append(comparisons, comparison{name: "notice", maxRatio: 1, prepare: notice})
}

// notice times the hook that a hold gives Claude Code, through a shell as the host starts it, with an update waiting.
func notice(w *workshop) (subject, baseline contender, err error) {
	if _, err := exec.LookPath("node"); err != nil {
		return subject, baseline, fmt.Errorf("%w: %w", errLacking, err)
	}
	home := filepath.Join(w.dir, "notice")
	if err := w.shell(`export HOME="$1"; mkdir -p "$1/market/.claude-plugin" "$1/market/notes"; cd "$1"
		echo '{"name": "market", "plugins": [{"name": "notes", "source": "./notes"}]}' >market/.claude-plugin/marketplace.json
		echo one >market/notes/README.md; sh "$3" notes=notes; "$2" hold --yes
		echo two >market/notes/README.md; sh "$3"; "$2" update --auto`, home, w.binary, filepath.Join(testkit.Checkout(), "cmd/waybill/testdata/hold/market.sh")); err != nil {
		return subject, baseline, err
	}
	var settings struct {
		Hooks struct {
			SessionStart []struct{ Hooks []struct{ Command string } }
		}
	}
	data, _ := os.ReadFile(filepath.Join(home, ".claude", "settings.json"))
	if json.Unmarshal(data, &settings) != nil || len(settings.Hooks.SessionStart) == 0 {
		return subject, baseline, errors.New("the hold added no hook")
	}
	command := settings.Hooks.SessionStart[0].Hooks[0].Command
	return w.process("waybill", 0, "sh", "-c", command), w.process("node -e 0", 0, "node", "-e", "0"), w.shell(`sh -c "$1" | grep -q "waiting for notes"`, command)
}
