package store

import (
	"encoding/hex"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/streamschema/registry/schema"
)

// savedForms says how the types of package schema are stored. They cannot have tags or methods for that,
// since those would change the JSON of every program that uses them.
var savedForms = json.JoinOptions(
	json.WithMarshalers(json.JoinMarshalers(json.MarshalToFunc(saveFingerprint), json.MarshalToFunc(saveFinding))),
	json.WithUnmarshalers(json.JoinUnmarshalers(json.UnmarshalFromFunc(restoreFingerprint), json.UnmarshalFromFunc(restoreFinding))),
)

func saveFingerprint(out *jsontext.Encoder, f schema.Fingerprint) error {
	return json.MarshalEncode(out, f.String())
}

func restoreFingerprint(in *jsontext.Decoder, f *schema.Fingerprint) error {
	var digits string
	if err := json.UnmarshalDecode(in, &digits); err != nil {
		return err
	}
	if len(digits) != hex.EncodedLen(len(f)) {
		return fmt.Errorf("a fingerprint has %d digits", hex.EncodedLen(len(f)))
	}
	_, err := hex.Decode(f[:], []byte(digits))
	return err
}

type savedFinding struct {
	Rule           string          `json:"rule"`
	Severity       schema.Severity `json:"severity"`
	Path           string          `json:"path,omitzero"`
	Message        string          `json:"message"`
	AgainstVersion int32           `json:"againstVersion,omitzero"`
}

func saveFinding(out *jsontext.Encoder, f schema.Finding) error {
	return json.MarshalEncode(out, savedFinding{f.Rule, f.Severity, f.Path, f.Message, f.AgainstVersion})
}

func restoreFinding(in *jsontext.Decoder, f *schema.Finding) error {
	var saved savedFinding
	err := json.UnmarshalDecode(in, &saved)
	*f = schema.Finding{Rule: saved.Rule, Severity: saved.Severity, Path: saved.Path, Message: saved.Message, AgainstVersion: saved.AgainstVersion}
	return err
}
