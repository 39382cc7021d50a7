package value

import (
	"slices"

	"github.com/waybill-dev/waybill/evidence"
)

// OriginKind is a sort of data whose way through a program is followed.
type OriginKind = evidence.FlowEnd

// The kinds of origin.
const (
	SecretFile   = evidence.SecretFile
	Environment  = evidence.WholeEnvironment
	Conversation = evidence.Conversation
	Download     = evidence.Download
)

// Origin is where such data enters a program.
type Origin = evidence.Endpoint

// maxOrigins bounds those of one hole. Past it, only a kind that is missing is added.
const maxOrigins = 6

// Origins returns those of the holes in a value, at any depth.
func (v Value) Origins() (all []Origin) {
	if !v.Holds(withOrigins) {
		return nil
	}
	for _, a := range v {
		for _, item := range a.Items() {
			all = MergeOrigins(all, item.Value.Origins())
		}
		for _, part := range a.Parts {
			if part.Ref != nil {
				all = MergeOrigins(all, part.Ref.Origins)
			}
		}
	}
	return all
}

// MergeOrigins returns a list with those of another that it lacks, without changing either.
func MergeOrigins(list, more []Origin) []Origin {
	if len(list) == 0 && len(more) <= maxOrigins {
		return slices.Clip(more)
	}
	list = slices.Clip(list)
	for _, o := range more {
		if !slices.ContainsFunc(list, func(known Origin) bool {
			return known.Kind == o.Kind && (known.Target == o.Target || len(list) >= maxOrigins)
		}) {
			list = append(list, o)
		}
	}
	return list
}

// Carrying returns a value whose holes have some more origins.
func (v Value) Carrying(origins []Origin) Value {
	if len(origins) == 0 {
		return v
	}
	return v.withOrigins(func(own []Origin) []Origin { return MergeOrigins(own, origins) })
}

// Bare returns a value without its origins.
func (v Value) Bare() Value {
	if !v.Holds(withOrigins) {
		return v
	}
	return v.withOrigins(func([]Origin) []Origin { return nil })
}

func (v Value) withOrigins(change func([]Origin) []Origin) Value {
	return v.Each(func(one Value) Value {
		if !one[0].IsString() || !one.Holds(Holes) {
			return one
		}
		parts := slices.Clone(one[0].Parts)
		for i, part := range parts {
			if part.Kind != Unknown && part.Kind != Content {
				continue
			}
			ref := Ref{}
			if part.Ref != nil {
				ref = *part.Ref
			}
			ref.Origins = change(ref.Origins)
			if parts[i].Ref = ref.sealed(); part.Kind == Unknown && ref.Origins == nil && ref.Printer == nil {
				parts[i].Ref = nil
			}
		}
		return ofParts(parts, one[0].IsPath)
	})
}

// IsBookkeeping reports whether a field of a hook's input only says where and when the hook runs, or on which file.
func IsBookkeeping(field string) bool {
	return slices.Contains([]string{
		"cwd", "session_id", "sessionId", "conversation_id", "generation_id", "turn_id", "agent_id", "agent_type", "tool_use_id", "tool_name", "toolName",
		"hook_event_name", "permission_mode", "stop_hook_active", "notification_type", "workspace_roots", "file_path", "filePath", "notebook_path", "worktree_path",
	}, field)
}
