package cli

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"
)

// timeValue is a flag that takes a time in RFC 3339, a date, or a duration before now.
type timeValue struct{ time **timestamppb.Timestamp }

func (timeValue) String() string { return "" }
func (timeValue) Type() string   { return "TIME" }

func (v timeValue) Set(s string) error {
	t, ok := parseTime(s, time.Now())
	if !ok {
		return errors.New("write a time such as 2026-03-01T12:00:00Z, a date such as 2026-03-01, or how long ago, such as 24h or 7d")
	}
	*v.time = timestamppb.New(t)
	return nil
}

// parseTime takes a date as its start in UTC, in which all times are printed.
func parseTime(s string, now time.Time) (time.Time, bool) {
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if t, err := time.Parse(layout, s); err == nil {
			return t, true
		}
	}
	if number, ok := strings.CutSuffix(s, "d"); ok {
		days, err := strconv.ParseUint(number, 10, 16)
		return now.UTC().AddDate(0, 0, -int(days)), err == nil
	}
	ago, err := time.ParseDuration(s)
	return now.Add(-ago), err == nil && ago >= 0
}
