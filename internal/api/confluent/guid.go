package confluent

import (
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/streamschema/registry/internal/model"
	"github.com/streamschema/registry/internal/text"
	"github.com/streamschema/registry/schema"
)

// guidOf writes the start of a fingerprint as a UUID. Records carry it in their headers, so this is
// frozen. Like Confluent's, which is a hash too, it has no version bits.
func guidOf(f schema.Fingerprint) string {
	return fmt.Sprintf("%x-%x-%x-%x-%x", f[:4], f[4:6], f[6:8], f[8:10], f[10:16])
}

// parseGUID returns the bytes that [guidOf] has written.
func parseGUID(guid string) (prefix []byte, ok bool) {
	prefix, err := hex.DecodeString(strings.ReplaceAll(guid, "-", ""))
	var f schema.Fingerprint
	copy(f[:], prefix)
	return prefix, err == nil && strings.EqualFold(guid, guidOf(f))
}

func (a *service) findGUID(r request) (int32, *model.Schema, error) {
	guid := r.PathValue("guid")
	prefix, ok := parseGUID(guid)
	if !ok {
		return 0, nil, errorf(codeNoSchema, "Schema not found: %s is not a GUID", text.Quote(guid))
	}
	return a.Registry.SchemaByFingerprint(r.Context(), r.caller, prefix)
}

func (a *service) schemaByGUID(r request) (entry, error) {
	_, found, err := a.findGUID(r)
	if err != nil {
		return entry{}, err
	}
	return entryOf(found), nil
}

type contextID struct {
	Context string `json:"context"`
	ID      int32  `json:"id"`
}

func (a *service) idsByGUID(r request) ([]contextID, error) {
	id, _, err := a.findGUID(r)
	return []contextID{{Context: ".", ID: id}}, err
}
