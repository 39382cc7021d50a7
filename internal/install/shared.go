package install

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/formats/record"
	"github.com/waybill-dev/waybill/internal/host/places"
	"github.com/waybill-dev/waybill/internal/host/settings"
	"github.com/waybill-dev/waybill/internal/install/journal"
)

// edits are the changes to files that installs share with each other and with the
// host. They are worked out again when a plan is applied, from what the files then hold.
type edits struct {
	steps   []journal.Step
	writes  []evidence.PlanWrite
	changes []evidence.SettingChange
	losses  []evidence.Loss
	lossy   []lossyTarget
	made    record.Made
}

// rewrite adds the step that gives a file new content, or removes it if data is nil.
func (e *edits) rewrite(f journal.File, shown string, data []byte, perm fs.FileMode) {
	if step, changes := f.Rewrite(data, perm); changes {
		e.steps, e.writes = append(e.steps, step), append(e.writes, evidence.PlanWrite{Path: shown, Action: step.Action()})
	}
}

func (op *Operation) editSettings() (*edits, error) {
	made, err := op.job.store.Made()
	if err != nil {
		return nil, err
	}
	e := &edits{made: made}
	var old, next []record.Setting
	if op.old != nil {
		old = op.old.Settings
	}
	if op.next != nil {
		next = op.next.Settings
	}
	var done []string
	for _, setting := range slices.Concat(next, old) {
		if slices.Contains(done, setting.Place) {
			continue
		}
		done = append(done, setting.Place)
		elsewhere := func(s record.Setting) bool { return s.Place != setting.Place }
		location, err := op.job.scope.ResolveFile(setting.Place)
		if err != nil {
			return nil, err
		}
		if err := e.editFile(setting.Place, location, slices.DeleteFunc(slices.Clone(old), elsewhere), slices.DeleteFunc(slices.Clone(next), elsewhere)); err != nil {
			return nil, fmt.Errorf("%s: %w", setting.Place, err)
		}
	}
	return e, nil
}

func (e *edits) editFile(place string, location places.Location, old, next []record.Setting) error {
	f, err := journal.Read(location)
	if err != nil {
		return err
	}
	text, err := settings.Open(place, f.Data)
	if err != nil {
		return err
	}
	abs := location.Abs()
	report := func(s record.Setting, action string) {
		e.changes = append(e.changes, evidence.SettingChange{Host: s.Host, Path: place, Key: s.Key, Action: action})
	}
	find := func(all []record.Setting, key []string) int {
		return slices.IndexFunc(all, func(s record.Setting) bool { return slices.Equal(s.Key, key) })
	}
	for _, s := range next {
		now, ours, action := text.Get(s.Key...), find(old, s.Key), create
		switch {
		// If the user has since turned the plugin off, it stays off.
		case reflect.DeepEqual(now, s.Value) || now != nil && ours >= 0 && reflect.DeepEqual(old[ours].Value, s.Value):
			continue
		case now != nil:
			if action = replace; ours < 0 {
				e.losses = append(e.losses, evidence.Loss{Path: place + "#" + strings.Join(s.Key, "."), State: "namesake"})
				if target := (lossyTarget{place, location}); !slices.Contains(e.lossy, target) {
					e.lossy = append(e.lossy, target)
				}
			}
		case text.Get(s.Key[0]) == nil:
			e.made.Objects = append(e.made.Objects, abs+"#"+s.Key[0])
		}
		if err := text.Set(s.Key, s.Value); err != nil {
			return err
		}
		report(s, action)
	}
	for _, s := range slices.Backward(old) {
		if find(next, s.Key) >= 0 || text.Get(s.Key...) == nil {
			continue
		}
		if err := text.Remove(s.Key); err != nil {
			return err
		}
		report(s, remove)
		if rest, _ := text.Get(s.Key[0]).(map[string]any); len(rest) == 0 && take(&e.made.Objects, abs+"#"+s.Key[0]) {
			if err := text.Remove(s.Key[:1]); err != nil {
				return err
			}
		}
	}
	data := append([]byte{}, text.Bytes()...)
	switch {
	case text.Bare() && (take(&e.made.Files, abs) || f.Info == nil):
		data = nil
	case f.Info == nil:
		e.made.Files = append(e.made.Files, abs)
	}
	e.rewrite(f, place, data, 0o600)
	return nil
}

// take removes an item from a list, and reports whether it was there.
func take(list *[]string, item string) bool {
	had := slices.Contains(*list, item)
	*list = slices.DeleteFunc(*list, func(other string) bool { return other == item })
	return had
}

// rewriteState adds the step that stores a value in the state folder, or removes its file if keep is false.
func (e *edits) rewriteState(abs string, value any, keep bool) error {
	f, err := journal.ReadAt(abs)
	var data []byte
	if err == nil && keep {
		data, err = json.Marshal(value)
	}
	if err == nil {
		e.rewrite(f, "", data, 0o600)
	}
	return err
}
