package holding

import (
	"context"
	"flag"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/waybill-dev/waybill/internal/base/ondisk"
	"github.com/waybill-dev/waybill/internal/install/journal"
)

var startHosts = flag.Bool("start-hosts", false, "start both hosts after each kill too, which takes minutes")

// kills is "kills COUNT OLD NEW ARGS...". It runs waybill and kills it at random points of its writing. After each, the next command
// must leave every file of the hosts as it was before or as it is after a whole run. OLD and NEW are the revisions
// that those two run, in Claude Code and in Codex, as "1,2".
func kills(ts *testscript.TestScript, _ bool, args []string) {
	count, err := strconv.Atoi(args[0])
	ts.Check(err)
	home, saved := ts.Getenv("HOME"), ts.MkAbs("saved")
	pending := &journal.Journal{Dir: filepath.Join(home, ".local/state/waybill/installs/user")}
	replace := func(to, from string) {
		ts.Check(os.RemoveAll(to))
		ts.Check(ts.Exec("cp", "-a", from, to))
	}
	// settled runs the next command, and returns the hosts' files.
	settled := func() map[string]ondisk.File {
		ts.Check(ts.Exec("waybill", "update", "--auto", "--offline"))
		files, _, err := ondisk.Scan(context.Background(), home)
		ts.Check(err)
		byPath := map[string]ondisk.File{}
		for _, f := range files {
			if strings.HasPrefix(f.Path, ".claude") || strings.HasPrefix(f.Path, ".codex") {
				byPath[f.Path] = f
			}
		}
		return byPath
	}
	// run returns how long the writing went on, which it cuts short after a delay unless that is negative.
	run := func(delay time.Duration) (writing time.Duration) {
		cmd := exec.Command("waybill", args[3:]...)
		for _, name := range []string{"HOME", "PATH", "npm_config_registry"} {
			cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
		}
		cmd.Dir = home
		ts.Check(cmd.Start())
		ended := make(chan error, 1)
		go func() { ended <- cmd.Wait() }()
		for !pending.Pending() && len(ended) == 0 {
			time.Sleep(200 * time.Microsecond)
		}
		start := time.Now()
		if delay >= 0 {
			time.Sleep(delay)
			_ = cmd.Process.Kill()
		}
		if err := <-ended; delay < 0 {
			ts.Check(err)
		}
		return time.Since(start)
	}

	before := settled()
	replace(saved, home)
	writing := run(-1)
	after, done, undone, interrupted := settled(), 0, 0, 0
	if maps.Equal(before, after) {
		ts.Fatalf("the command changes nothing")
	}
	replace(home, saved)
	for range count {
		if run(rand.N(writing)); pending.Pending() {
			interrupted++
		} else {
			writing = writing * 9 / 10 // it was measured while the machine was busier
		}
		now, revision := settled(), args[1]
		isDone := maps.Equal(now, after)
		switch {
		case pending.Pending():
			ts.Fatalf("the next command did not recover")
		case isDone:
			done, revision = done+1, args[2]
		case maps.Equal(now, before):
			undone++
		default:
			ts.Fatalf("neither as before:\n%s\nnor as after:\n%s", cmp.Diff(before, now), cmp.Diff(after, now))
		}
		for i, host := range []string{"claude", "codex"} {
			if revision := strings.Split(revision, ",")[i]; *startHosts {
				runs(ts, false, []string{host, host + "-notes.hook=" + revision, host + "-notes.server=" + revision, host + "=1"})
			}
		}
		if isDone || *startHosts {
			replace(home, saved)
		}
	}
	if ts.Logf("%d kills of %s: %d in a transaction, %d undone, %d done", count, args[3], interrupted, undone, done); interrupted < count/4 {
		ts.Fatalf("too few kills met a transaction")
	}
	run(-1)
}
