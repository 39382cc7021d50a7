package install

import (
	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/base/reason"
	"github.com/waybill-dev/waybill/internal/ledger/effect"
)

// Entries returns what the ledger keeps of an event.
func (event Event) Entries() []effect.Entry {
	// waybill saw itself write an install; of an adopted one it has only the user's word.
	job, class := "install", evidence.Observed
	if event.Adopted {
		class = evidence.Decided
	} else if event.Held {
		job, class = "hold-by-"+event.Approval.By, evidence.Decided
	}
	by := effect.NewAuthor(job, class, event.Subject)
	var entries []effect.Entry
	for _, part := range event.Parts {
		entries = append(entries, part.Entries()...)
	}
	for _, e := range event.Effects {
		resource := effect.File(e.Path)
		if e.Key != "" {
			resource = effect.Setting(e.Path, e.Key)
		}
		switch e.Action {
		case Released:
			entries = append(entries, by.Release(resource))
		case Left:
			entries = append(entries, by.Failed(resource, reason.AddedSinceInstall))
		default:
			entries = append(entries, by.Take(resource))
		}
	}
	return entries
}
