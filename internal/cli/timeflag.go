package cli

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"google.golang.org/protobuf/types/known/timestamppb"
)

// timeValue is a flag that takes a time in RFC 3339, a date, or a duration before now.
func timeValue(at **timestamppb.Timestamp) pflag.Value {
	return funcValue{form: "TIME", set: func(s string) error {
		t, ok := parseTime(s, time.Now())
		if !ok {
			return errors.New("write a time such as 2026-03-01T12:00:00Z, a date such as 2026-03-01, or how long ago, such as 24h or 7d")
		}
		*at = timestamppb.New(t)
		return nil
	}}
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
