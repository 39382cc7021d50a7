package install

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/dirs"
	"github.com/waybill-dev/waybill/internal/base/ondisk"
	"github.com/waybill-dev/waybill/internal/formats/lockfile"
	"github.com/waybill-dev/waybill/internal/host/places"
	"github.com/waybill-dev/waybill/internal/install/journal"
)

// parsedLock is a lock file with the text that it stands for. Keeping the one
// last read and the one last written spares a parse of the whole for each package.
type parsedLock struct {
	text []byte
	*lockfile.Lock
}

// pins returns what the lock file holds now.
func (j *Job) pins() (*lockfile.Lock, error) {
	text, err := ondisk.ReadFile(j.lockPath)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", places.LockName, err)
	}
	return j.parseLock(text)
}

func (j *Job) parseLock(text []byte) (*lockfile.Lock, error) {
	for _, known := range []parsedLock{j.lockRead, j.lockWritten} {
		if known.Lock != nil && bytes.Equal(known.text, text) {
			j.lockRead = known
			return known.Lock, nil
		}
	}
	lock, err := lockfile.Parse(text)
	j.lockRead = parsedLock{text, lock}
	return lock, err
}

// lockEdit is the change that an operation makes to the lock file. Its text is made only when it is applied.
type lockEdit struct {
	file journal.File
	from *lockfile.Lock
	// isLinked is set for the user's link to their dotfiles, which must not be left to dangle.
	isLinked bool
	// writes is empty if nothing changes.
	writes []evidence.PlanWrite
}

func (op *Operation) planLock() (e lockEdit, err error) {
	j := op.job
	file, shown := j.lockPath, places.LockName
	if j.scope.IsUser() {
		if shown = dirs.Shorten(file); !strings.HasPrefix(shown, "~") {
			shown = "$XDG_CONFIG_HOME/waybill/" + places.LockName
		}
		if _, notALink := os.Readlink(file); notALink == nil {
			if file, err = places.Real(file); err != nil {
				return e, err
			}
			e.isLinked = true
		}
	}
	if e.file, err = journal.ReadAt(file); err != nil {
		return e, err
	}
	if e.from, err = j.parseLock(e.file.Data); err != nil {
		return e, err
	}
	action := replace
	switch pin, pinned := e.from.Packages[op.Plan.Name]; {
	case op.next == nil && !pinned, op.next != nil && reflect.DeepEqual(pin, op.next.Pin):
		return e, nil
	case e.file.Info == nil:
		action = create
	case op.next == nil && len(e.from.Packages) == 1 && !e.isLinked:
		action = remove
	}
	e.writes = []evidence.PlanWrite{{Path: shown, Action: action}}
	return e, nil
}

func (op *Operation) editLock() (*edits, error) {
	planned, err := op.planLock()
	e := &edits{}
	if err != nil || len(planned.writes) == 0 {
		return e, err
	}
	var pin *lockfile.Entry
	if op.next != nil {
		pin = &op.next.Pin
	}
	lock := planned.from.With(op.Plan.Name, pin)
	data := lock.Bytes()
	if data == nil && planned.isLinked {
		data = fmt.Appendf(nil, "version = %d\n", lockfile.Version)
	}
	if bytes.Contains(planned.file.Data, []byte("\r\n")) && data != nil {
		data = bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))
	}
	op.job.lockWritten = parsedLock{data, lock}
	e.rewrite(planned.file, "", data, 0o644)
	return e, nil
}
