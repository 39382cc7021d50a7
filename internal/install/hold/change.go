package hold

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"time"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/ondisk"
	"github.com/waybill-dev/waybill/internal/base/snapshot"
	"github.com/waybill-dev/waybill/internal/host/places"
	"github.com/waybill-dev/waybill/internal/host/settings"
	"github.com/waybill-dev/waybill/internal/install"
	"github.com/waybill-dev/waybill/internal/install/journal"
)

// change is the state and the hosts' files while they are edited in memory. An operation makes it
// twice, for its plan and again as it is applied, because hosts write to the same files meanwhile.
type change struct {
	*state
	ctx context.Context //nolint:containedctx // it ends with the operation
	// err is the first failure. Edits after it are harmless, as nothing is then written.
	err      error
	files    []*hostFile
	steps    []journal.Step
	settings []evidence.SettingChange
	events   []install.Event
	// strays are the files that are in a copy and were not approved. They are saved before the copy is given up.
	strays []string
	before map[place]time.Time
}

type hostFile struct {
	*settings.File
	read  journal.File
	place place
}

// edit is a setting that a hold has changed.
type edit struct {
	File place    `json:"file"`
	Key  []string `json:"key"`
	// Was is the value as it was written, or empty if there was none.
	Was string `json:"was,omitempty"`
	Now any    `json:"now"`
}

func newChange(ctx context.Context) (*change, error) {
	s, err := loadState()
	if err != nil {
		return nil, err
	}
	return &change{state: s, ctx: ctx, before: s.needed()}, nil
}

func (c *change) fail(where place, err error) {
	if err != nil && c.err == nil {
		c.err = fmt.Errorf("%s: %w", where, err)
	}
}

// open returns a settings file, where its link leads. One that cannot be read is a failure, and reads as empty.
func (c *change) open(p place) *hostFile {
	if i := slices.IndexFunc(c.files, func(f *hostFile) bool { return f.place == p }); i >= 0 {
		return c.files[i]
	}
	f := &hostFile{place: p}
	real, err := places.Real(p.abs())
	if err == nil {
		f.read, err = journal.ReadAt(real)
	}
	if err == nil {
		f.File, err = settings.Open(string(p), f.read.Data)
	}
	if c.fail(p, err); err != nil {
		f.File, _ = settings.Open(string(p), nil)
	} else {
		c.files = append(c.files, f)
	}
	return f
}

// alter makes one edit of a key, and notes what that had to make or has left empty.
func (c *change) alter(host string, p place, key []string, do func(*settings.File) error) {
	f := c.open(p)
	was, missing := f.Get(key...), [][]string{}
	for i := range len(key) + 1 {
		if i == 0 && f.read.Info == nil || i > 0 && f.Get(key[:i]...) == nil {
			missing = append(missing, append([]string{string(p)}, key[:i]...))
		}
	}
	hadObject, braces := f.HasObject(), []string{string(p), ""}
	if c.fail(p, do(f.File)); f.read.Info != nil && !hadObject && f.HasObject() {
		missing = append(missing, braces)
	}
	now := f.Get(key...)
	if reflect.DeepEqual(was, now) {
		return
	}
	for _, made := range missing {
		c.forget(made)
		c.Made = append(c.Made, made)
	}
	for i := len(key); i > 0; i-- {
		object, isObject := f.Get(key[:i]...).(map[string]any)
		list, isList := f.Get(key[:i]...).([]any)
		if isEmpty := (isObject || isList) && len(object)+len(list) == 0 || f.Get(key[:i]...) == nil; isEmpty && c.forget(append([]string{string(p)}, key[:i]...)) {
			c.fail(p, f.Remove(key[:i]))
		}
	}
	if top, _ := f.Get().(map[string]any); len(top) == 0 && c.forget(braces) {
		f.DropObject()
	}
	action := map[[2]bool]string{{false, true}: "create", {true, true}: "replace", {true, false}: "remove"}[[2]bool{was != nil, f.Get(key...) != nil}]
	if !slices.ContainsFunc(c.settings, func(s evidence.SettingChange) bool { return s.Path == p.abs() && slices.Equal(s.Key, key) }) {
		c.settings = append(c.settings, evidence.SettingChange{Host: host, Path: p.abs(), Key: key, Action: action})
	}
}

// forget removes an entry from Made, and reports whether it was there.
func (c *change) forget(made []string) bool {
	count := len(c.Made)
	c.Made = slices.DeleteFunc(c.Made, func(other []string) bool { return slices.Equal(other, made) })
	return len(c.Made) < count
}

// write gives a key a value, as text if that means the same.
func (c *change) write(host string, p place, key []string, value any, text string) {
	c.alter(host, p, key, func(f *settings.File) error { return f.Replace(key, value, text) })
}

// set is write for a setting that undo puts back.
func (c *change) set(m *market, p place, value any, key ...string) {
	f, e := c.open(p), edit{File: p, Key: key, Now: settings.Plain(value)}
	e.Was = f.Text(key...)
	if i := slices.IndexFunc(m.Edits, func(old edit) bool { return old.File == p && slices.Equal(old.Key, key) }); i < 0 {
		m.Edits = append(m.Edits, e)
	} else if c.stands(m.Edits[i]) {
		m.Edits[i].Now = e.Now
	} else {
		m.Edits[i] = e
	}
	c.write(m.Host, p, key, value, "")
}

func (c *change) stands(e edit) bool { return reflect.DeepEqual(c.open(e.File).Get(e.Key...), e.Now) }

// undo puts back the settings that no one else has changed since.
func (c *change) undo(m *market) {
	for _, e := range slices.Backward(m.Edits) {
		switch {
		case !c.stands(e):
		case e.Was == "":
			c.alter(m.Host, e.File, e.Key, func(f *settings.File) error { return f.Remove(e.Key) })
		default:
			c.write(m.Host, e.File, e.Key, c.open(e.File).Parse(e.Was), e.Was)
		}
	}
}

// put makes a folder hold a tree, unless it does. A nil tree removes it.
func (c *change) put(dir string, tree *snapshot.Snapshot) (changes bool) {
	location, err := places.Locate(dir)
	there, exists, failure := ondisk.Scan(c.ctx, dir)
	c.fail(placeOf(dir), cmp.Or(err, failure))
	step := journal.Step{Location: location}
	if delete(c.Retired, placeOf(dir)); exists {
		step.Before = there.Fingerprint()
	}
	if tree != nil {
		step.After = ondisk.Describe(tree.Entries()).Fingerprint()
		step.Fill = func(root *os.Root, name string) error {
			// A file that its plugin kept private stays so.
			return cmp.Or(ondisk.Write(c.ctx, root, name, tree.Entries(), tree.Folders()), root.Chmod(name, 0o700))
		}
	}
	isSame := exists && slices.DeleteFunc(there, func(f ondisk.File) bool { return ondisk.Litter(f.Path) || snapshot.IsSetAside(f.Path) }).Fingerprint() == step.After
	if changes = !isSame && step.Before != step.After; changes {
		c.steps = append(c.steps, step)
	}
	return changes
}

// putFile makes a file hold some bytes, or removes it if there are none.
func (c *change) putFile(abs string, data []byte) {
	f, err := journal.ReadAt(abs)
	c.fail(placeOf(abs), err)
	if step, changes := f.Rewrite(data, 0o600); changes {
		c.steps = append(c.steps, step)
	}
}

// finish adds the steps that follow from the edits. Copies come before what points at them, and the state is last.
func (c *change) finish() error {
	for _, m := range slices.Clone(c.Markets) {
		c.settleMarket(m)
	}
	c.settleNotices()
	needed := c.needed()
	for dir, left := range c.before {
		if _, stays := needed[dir]; !stays {
			c.Retired[dir] = cmp.Or(left, time.Now().UTC())
		}
	}
	for _, f := range c.files {
		data := f.Bytes()
		if f.Bare() && (c.forget([]string{string(f.place)}) || f.read.Info == nil) {
			data = nil
		} else if data == nil {
			data = []byte{}
		}
		if step, changes := f.read.Rewrite(data, 0o600); changes {
			c.steps = append(c.steps, step)
		}
	}
	file, err := statePath(holdsFile)
	c.putFile(file, c.encode())
	return cmp.Or(c.err, err)
}

func exists(abs string) bool {
	_, err := os.Stat(abs)
	return err == nil
}

func subfolders(dir string) (found []string) {
	listing, _ := os.ReadDir(dir)
	for _, item := range listing {
		if item.IsDir() && item.Name()[0] != '.' {
			found = append(found, filepath.Join(dir, item.Name()))
		}
	}
	return found
}
