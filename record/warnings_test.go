package record_test

import (
	"slices"
	"strings"
	"testing"
)

func TestATimestampPastTheYear9999GetsAWarning(t *testing.T) {
	v := validator(t, "n:long? at:timestamp? all:array<struct<at:timestamp>>? by:map<timestamp,long>?")
	for rec, want := range map[string]string{
		`{"at":253402300799999,"n":1769851800250000}`:             "",
		`{"at":"9999-12-31T23:59:59-05:00","n":1769851800250000}`: "",
		`{"at":-1769851800250000}`:                                "",
		`{"at":253402300800000}`:                                  "at",
		`{"at":1.7e15}`:                                           "at",
		`{"all":[{"at":1},{"at":1769851800250000}]}`:              "all[1].at",
		`{"by":{"1769851800250000":1},"at":1769851800250000}`:     `by{"1769851800250000"} at`,
	} {
		var got []string
		for _, warning := range v.Warnings([]byte(rec)) {
			got = append(got, warning.Path)
		}
		if faults := v.Validate([]byte(rec)); faults != nil || !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%s: the warnings are at %q, and the faults are %v", rec, got, faults)
		}
	}
}
