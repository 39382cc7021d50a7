package document

import (
	"github.com/go-json-experiment/json"
	legacy "github.com/go-json-experiment/json/v1"
)

// TypeError is Unmarshal's error for a value of the wrong type.
type TypeError = legacy.UnmarshalTypeError

// Unmarshal is that of encoding/json, except that a key must have its field's case.
// Otherwise a later "DIST" would replace "dist" for waybill, and for no other reader.
func Unmarshal(text []byte, into any) error {
	return json.Unmarshal(text, into, legacy.DefaultOptionsV1(), json.MatchCaseInsensitiveNames(false))
}
