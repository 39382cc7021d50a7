package install

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/waybill-dev/waybill/evidence"
	"github.com/waybill-dev/waybill/internal/formats/record"
)

// Event is one committed operation.
type Event struct {
	// Subject's PluginID is the name of the install.
	Subject  evidence.Subject  `json:"subject"`
	Approval evidence.Approval `json:"approval"`
	Adopted  bool              `json:"adopted,omitempty"`
	// Held is set for a release that a hold lets run.
	Held    bool     `json:"held,omitempty"`
	Effects []Effect `json:"effects"`
	// Parts holds an event for each package of an operation on several.
	Parts []Event `json:"parts,omitempty"`
}

// What happens to an effect.
const (
	Created  = "created"
	Replaced = "replaced"
	Released = "released"
	// Left is a release after which something that waybill did not write remains.
	Left = "left"
)

// Effect is a folder, file or setting that an install holds.
type Effect struct {
	Action string `json:"action"`
	// Path is for the ledger to make an opaque id from. It must not be stored.
	Path string `json:"path"`
	// Key is set for a setting in the file at Path.
	Key string `json:"key,omitempty"`
}

// event describes the operation. It travels in the journal, so that a crash after the commit does not lose it.
func (op *Operation) event(approval *evidence.Approval) Event {
	e := Event{Subject: op.Plan.Subject, Approval: *approval, Adopted: op.Plan.Operation == OpAdopt}
	e.Subject.PluginID = op.Plan.Name
	before, after := op.effects(op.old), op.effects(op.next)
	for _, effect := range before {
		if !slices.Contains(after, effect) {
			effect.Action = Released
			e.Effects = append(e.Effects, effect)
		}
	}
	for _, effect := range after {
		action := Created
		if slices.Contains(before, effect) {
			action = Replaced
		}
		effect.Action = action
		e.Effects = append(e.Effects, effect)
	}
	for _, place := range op.Plan.Remains {
		if abs, err := op.job.scope.Abs(place); err == nil && !op.old.Pin.Adopted {
			e.Effects = append(e.Effects, Effect{Action: Left, Path: abs})
		}
	}
	return e
}

func (op *Operation) effects(install *record.Install) []Effect {
	if install == nil {
		return nil
	}
	var effects []Effect
	for _, target := range install.Targets {
		if location, err := op.job.scope.Resolve(target.Place); err == nil && !slices.Contains(effects, Effect{Path: location.Abs()}) {
			effects = append(effects, Effect{Path: location.Abs()})
		}
	}
	for _, setting := range install.Settings {
		if location, err := op.job.scope.ResolveFile(setting.Place); err == nil {
			effects = append(effects, Effect{Path: location.Abs(), Key: strings.Join(setting.Key, "/")})
		}
	}
	return effects
}

func (j *Job) committed(note json.RawMessage) {
	var event Event
	if j.Record == nil || json.Unmarshal(note, &event) != nil {
		return
	}
	// The change is made, so an interrupt must not keep it from being recorded.
	if err := j.Record(context.Background(), event.Entries()); err != nil {
		j.Say("the change is made, but is not in the ledger: %v", err)
	}
}
