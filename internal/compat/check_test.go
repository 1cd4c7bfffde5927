package compat_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/streamschema/registry/internal/compat"
	"github.com/streamschema/registry/internal/testkit/schematest"
	"github.com/streamschema/registry/schema"
)

func TestGateCases(t *testing.T) {
	for _, c := range schematest.GateCases(t) {
		t.Run(c.Name, func(t *testing.T) {
			findings, _ := compat.Check(c.Candidate, compat.HistoryOf(c.History...), compat.Policy{Mode: compat.Mode(c.Mode), AllowRemoval: c.AllowRemoval})
			c.Verify(t, findings)
		})
	}
}

func historyOf(notations ...string) compat.History {
	var schemas []*schema.Schema
	for _, notation := range notations {
		schemas = append(schemas, schematest.Of(notation))
	}
	return compat.HistoryOf(schemas...)
}

// check takes the history, oldest first, and then the candidate.
func check(mode compat.Mode, notations ...string) schema.Findings {
	last := len(notations) - 1
	findings, _ := compat.Check(schematest.Of(notations[last]), historyOf(notations[:last]...), compat.Policy{Mode: mode})
	return findings
}

func summarize(findings schema.Findings) string {
	var lines []string
	for _, f := range findings {
		lines = append(lines, fmt.Sprintf("%s %s %s %d", f.Severity, f.Rule, f.Path, f.AgainstVersion))
	}
	return strings.Join(lines, "; ")
}

func TestEveryModeLooksWhereItShould(t *testing.T) {
	// Against the head, a is narrowed and b is widened. Against version 1, so are c and d.
	versions := []string{"c:long? d:integer?", "a:long? b:integer?", "a:integer? b:long? c:integer? d:long?"}
	for mode, want := range map[compat.Mode]string{
		compat.None: "", compat.Backward: "a", compat.Forward: "b", compat.Full: "ab",
		compat.BackwardTransitive: "ac", compat.ForwardTransitive: "bd", compat.FullTransitive: "abcd",
	} {
		got := ""
		for _, f := range check(mode, versions...) {
			if f.Rule == "TYPE_CHANGED" {
				got += f.Path
			}
		}
		if got != want {
			t.Errorf("%s finds %q, want %q", mode, got, want)
		}
	}
}

func TestCheck(t *testing.T) {
	runChecks(t, []checkCase{
		{"made nullable", compat.Forward, []string{"a:long", "a:long?"}, "BREAKING MADE_NULLABLE a 1"},
		{"type and nullability at once", compat.Full, []string{"a:long?", "a:string"}, "BREAKING TYPE_CHANGED a 1; BREAKING MADE_REQUIRED a 1"},
		{"float widens", compat.Backward, []string{"a:float b:byte", "a:double b:long"}, ""},
		{"a boolean does not", compat.Backward, []string{"a:boolean", "a:byte"}, "BREAKING TYPE_CHANGED a 1"},
		{"nor a long", compat.Backward, []string{"a:long", "a:float"}, "BREAKING TYPE_CHANGED a 1"},
		{"required inside a new nullable struct", compat.Backward, []string{"", "s:struct<a:long>?"}, ""},
		{"removal in mode NONE", compat.None, []string{"s:struct<a:long>", "s:struct<>"}, "WARNING FIELD_REMOVED s.a 1"},
		{"only the newest broken version", compat.BackwardTransitive, []string{"x:string?", "x:string?", "", "x:long?"}, "BREAKING TYPE_CHANGED x 2; BREAKING FIELD_NAME_REUSED x 2"},
		{"a swap is no change of type", compat.Full, []string{"a:long b:string", "b:string a:long"}, ""},
		{"the head is always allowed", compat.FullTransitive, []string{"a:long", "a:string", "a:string"}, ""},
		{"a map's key, once", compat.Backward, []string{"m:map<struct<a:integer b:long>,long>", "m:map<struct<a:long c:long?>?,long>"}, "BREAKING TYPE_CHANGED m{key} 1"},
		{"a map in a map's key", compat.Backward, []string{"m:map<map<long,integer>,long>", "m:map<map<long,long>,long>"}, "BREAKING TYPE_CHANGED m{key} 1"},
		{"a map's key respelled", compat.Full, []string{"m:map<decimal,long>", `m:map<decimal(38,18)'{"a":1}',long>`}, ""},
		{"a key respelled", compat.Full, []string{"k:decimal key(k)", "k:decimal(38,18) key(k)"}, "GATED KEY_TYPE_CHANGED k 1"},
		{"a nested namesake of the key", compat.Backward, []string{"k:long s:struct<k:integer> key(k)", "k:long s:struct<k:long?> key(k)"}, ""},
		{"a field that joins the key", compat.None, []string{"a:long b:integer key(a)", "a:long b:long key(a,b)"}, "GATED KEY_FIELDS_CHANGED keyFieldNames 1"},
		{
			"both CDC fields", compat.None,
			[]string{"k:long d:boolean e:boolean o:long key(k) cdc(d,o)", "k:long d:boolean e:boolean o:long key(k) cdc(e,k)"},
			"GATED CDC_DELETION_FIELD_CHANGED changeDataCapture 1; GATED CDC_ORDERING_FIELD_CHANGED changeDataCapture 1",
		},
		{
			"a narrower ordering field", compat.Forward,
			[]string{"k:long d:boolean o:long key(k) cdc(d,o)", "k:long d:boolean o:integer key(k) cdc(d,o)"},
			"GATED CDC_ORDERING_TYPE_CHANGED o 1",
		},
		{
			"a nullable deletion field", compat.None,
			[]string{"k:long d:boolean o:long key(k) cdc(d,o)", "k:long d:boolean? o:long key(k) cdc(d,o)"},
			"GATED CDC_NULLABILITY_CHANGED d 1",
		},
	})
}

func TestHints(t *testing.T) {
	for want, versions := range map[string][]string{
		`renamed to "email_address"`:             {"a:long email:string?", "b:long? email_address:string? a:long"},
		`renamed to "surname"`:                   {"s:struct<a:long last:string?>", "s:struct<a:long surname:string?> lasts:string?"},
		`renamed to "z"`:                         {`a:long?'{"streamschema.columnId":1}'`, `aa:long? z:long?'{"streamschema.columnId":1}'`},
		"use mode BACKWARD, or reset the branch": {"a:string", "a:long", "a:long b:long?"},
	} {
		if findings := check(compat.BackwardTransitive, versions...); len(findings) != 1 || !strings.Contains(findings[0].Hint, want) {
			t.Errorf("want a hint with %s, got %v", want, findings)
		}
	}
}

func TestAudit(t *testing.T) {
	history := historyOf("a:string b:long", "a:long b:string", "a:long b:long")
	for mode, want := range map[compat.Mode]string{
		compat.None:               "",
		compat.Backward:           "BREAKING TYPE_CHANGED b 2",
		compat.BackwardTransitive: "BREAKING TYPE_CHANGED b 2; BREAKING TYPE_CHANGED a 1",
	} {
		if got := summarize(compat.Audit(history, mode)); got != want {
			t.Errorf("%s: got %s, want %s", mode, got, want)
		}
	}
}

func TestFindingsPointIntoTheCandidate(t *testing.T) {
	findings := check(compat.Backward, "k:long m:map<long,array<struct<x:long y:long>>> key(k)", "n:long? m:map<long,array<struct<x:date>>> k:long")
	var got []string
	for f := range slices.Values(findings) {
		got = append(got, f.Pointer)
	}
	const list = "/fields/1/schema/dataType/valueSchema/dataType/itemsSchema/dataType/subFields"
	if diff := cmp.Diff([]string{"/keyFieldNames", list + "/0/schema/dataType", list}, got); diff != "" {
		t.Error(diff)
	}
}

func TestHugeNamesMakeShortDistinctPaths(t *testing.T) {
	name := strings.Repeat("n", 5000)
	nest := func(leaves string) string {
		return strings.Repeat(name+":struct<", 20) + strings.ReplaceAll(leaves, "$", name) + strings.Repeat(">", 20)
	}
	findings := check(compat.BackwardTransitive, nest("$1:long? $2:long?"), nest(""), nest("$1:date? $2:date?"))
	if len(findings) != 4 || len(findings[0].Path) > 1000 {
		t.Errorf("got %v", findings)
	}
}

func TestTurningCDCOnCoversTheConnectorsOwnFields(t *testing.T) {
	const gated = "GATED CDC_ENABLED changeDataCapture 1"
	for _, c := range []struct{ before, after, want string }{
		{"id:long key(id)", "id:long __d:boolean __o:long key(id) cdc(__d,__o)", gated},
		{"id:long __d:string? __o:long? key(id)", "id:long __d:boolean __o:long key(id) cdc(__d,__o)", gated},
		{"id:long key(id)", "id:long __d:boolean o:long key(id) cdc(__d,o)", gated + "; BREAKING REQUIRED_FIELD_ADDED o 1"},
		{"id:long key(id)", "id:long __d:boolean __o:long __x:long key(id) cdc(__d,__o)", gated + "; BREAKING REQUIRED_FIELD_ADDED __x 1"},
	} {
		if got := summarize(check(compat.BackwardTransitive, c.before, c.after)); got != c.want {
			t.Errorf("%s → %s: got %s", c.before, c.after, got)
		}
	}
}

func TestAKeysColumnAndSpelling(t *testing.T) {
	const column, spelling = `{"streamschema.column":{"number":1,`, `{"streamschema.keySpelling":{`
	for _, c := range []struct{ before, after, want string }{
		{`{}`, column + `"type":"bpchar","length":4}}`, ""},
		{column + `"type":"bpchar","length":4}}`, column + `"type":"bpchar","length":8}}`, "GATED KEY_TYPE_CHANGED id 1"},
		{column + `"type":"enum","labels":["a","b"]}}`, column + `"type":"enum","labels":["a","x","b"]}}`, ""},
		{column + `"type":"enum","labels":["a","b"]}}`, column + `"type":"enum","labels":["b","a"]}}`, "GATED KEY_TYPE_CHANGED id 1"},
		{column + `"type":"uuid"}}`, column + `"type":"text"}}`, ""},
		{column + `"type":"text"}}`, column + `"type":"uuid"}}`, "GATED KEY_TYPE_CHANGED id 1"},
		{spelling + `"field":"a"}}`, spelling + `"field":"a","record":"r"}}`, ""},
		{spelling + `"field":"a"}}`, spelling + `"field":"b"}}`, "BREAKING KEY_RESPELLED id 1"},
		{spelling + `"field":"a"}}`, `{}`, "WARNING METADATA_REMOVED id 1"},
	} {
		if got := summarize(check(compat.None, "id:string'"+c.before+"' key(id)", "id:string'"+c.after+"' key(id)")); got != c.want {
			t.Errorf("%s → %s: got %q", c.before, c.after, got)
		}
	}
}
