package hold

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/waybill-dev/waybill/internal/base/atomicfile"
	"github.com/waybill-dev/waybill/internal/base/dirs"
)

const waitingFile = "waiting.json"

// sighting is the release that was last found waiting for a hold.
type sighting struct {
	Digest string    `json:"digest"`
	First  time.Time `json:"first"`
	// Shown is the last release that the user was shown, which may be an earlier one, and From the digest that it was compared with.
	Shown *release `json:"shown,omitempty"`
	From  string   `json:"from,omitempty"`
}

type waitingList struct {
	Version   int                  `json:"version"`
	Sightings map[string]*sighting `json:"sightings"`
}

// readSightings takes a file that it cannot read for none, which makes every release new and unreviewed.
func readSightings() map[string]*sighting {
	var list waitingList
	file, _ := statePath(waitingFile)
	if data, err := os.ReadFile(file); err != nil || json.Unmarshal(data, &list) != nil || list.Version != stateVersion || list.Sightings == nil {
		return map[string]*sighting{}
	}
	maps.DeleteFunc(list.Sightings, func(_ string, s *sighting) bool { return s == nil })
	return list.Sightings
}

// shown returns the release that the user last saw waiting, if that is still a step from what runs.
func (hs *Holds) shown(h *hold) *release {
	if s := hs.sightings[h.id()]; s != nil && s.Shown != nil && s.From == h.Current.Digest && s.Shown.Digest != h.Skipped && len(s.Shown.Digest) == len(s.From) {
		return s.Shown
	}
	return nil
}

// Remember records what the checks found, for the notice and for ages. If it was shown, update lets exactly that through.
func (hs *Holds) Remember(ctx context.Context, wasShown bool) error {
	return hs.remember(ctx, func(*hold) bool { return wasShown })
}

func (hs *Holds) remember(ctx context.Context, wasShown func(*hold) bool) error {
	file, err := statePath(waitingFile)
	if err != nil || !exists(filepath.Dir(file)) {
		return err
	}
	lock := flock.New(filepath.Join(filepath.Dir(file), "lock"))
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 25*time.Millisecond); err != nil {
		return fmt.Errorf("cannot write to %s: %w", dirs.Shorten(filepath.Dir(file)), err)
	}
	sightings := readSightings()
	for key, value := range hs.checks.Range {
		h, done := key.(*hold), value.(*check)
		s := cmp.Or(sightings[h.id()], &sighting{})
		if sightings[h.id()] = s; !done.isNews {
			delete(sightings, h.id())
		} else if s.Digest != done.next.Digest {
			s.Digest, s.First = done.next.Digest, time.Now().UTC()
		}
		if wasShown(h) {
			s.Shown, s.From = &done.next.release, h.Current.Digest
		}
	}
	for h, s := range hs.standings {
		if s.state == gone {
			delete(sightings, h.id())
		}
	}
	// Another process may have changed what is held since this one looked.
	now, err := newChange(ctx)
	if err != nil {
		return nil // Find has reported it
	}
	maps.DeleteFunc(sightings, func(id string, s *sighting) bool {
		return now.hold(id) == nil || now.hold(id).Current.Digest == s.Digest
	})
	hs.sightings = sightings
	data, _ := json.Marshal(waitingList{stateVersion, sightings})
	var lost, waiting []string
	for _, h := range now.Holds {
		if state := now.standing(h).state; state == Displaced || state == Missing {
			lost = append(lost, h.Name)
		} else if s := sightings[h.id()]; s != nil && s.Digest != h.Skipped {
			waiting = append(waiting, h.Name)
		}
	}
	return cmp.Or(atomicfile.Write(file, data, 0o600), writeNotice(lost, waiting))
}
