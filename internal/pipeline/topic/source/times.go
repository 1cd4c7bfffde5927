package source

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/streamschema/registry/internal/pipeline/topic/codec"
)

// printedLayouts are those in which Postgres prints times. It leaves out a zone's minutes if they are zero.
var printedLayouts = []string{time.DateTime + "Z07", time.DateTime, time.DateOnly, time.TimeOnly, time.TimeOnly + "Z07", time.TimeOnly + "Z07:00"}

// parseTime fails for an infinity, 24:00, and years before 1 or after 9999. A time of day is on the first day of 1970.
func parseTime(printed string) (t time.Time, ok bool) {
	for _, layout := range printedLayouts {
		t, err := time.Parse(layout, printed)
		if err != nil {
			continue
		}
		if t.Year() == 0 {
			t = t.AddDate(1970, 0, 0)
		}
		return t.UTC(), true
	}
	return time.Time{}, false
}

func (c Column) timeSpellings(printed string, as codec.Type) []string {
	t, ok := parseTime(printed)
	if !ok {
		return nil
	}
	if as.Scale == 3 { // for which the mode "connect" cuts a finer time
		t = t.Truncate(time.Millisecond)
	}
	switch as.Kind {
	case codec.Whole:
		return c.counts(t)
	case codec.Date:
		return []string{t.Format(time.DateOnly)}
	case codec.Clock:
		return []string{t.Format(codec.ClockLayout)}
	case codec.Instant:
		return []string{t.Format(codec.InstantLayout)}
	default:
		return c.timeTexts(t)
	}
}

// counts is for JSON with no schema, which does not say what it counts.
func (c Column) counts(t time.Time) []string {
	millis, micros := strconv.FormatInt(t.UnixMilli(), 10), strconv.FormatInt(t.UnixMicro(), 10)
	switch {
	case c.Type == "date":
		return []string{strconv.FormatInt(t.Unix()/(24*60*60), 10)}
	case 0 <= c.Modifier && c.Modifier <= 3:
		return []string{millis, micros, micros + "000"}
	}
	return []string{micros, millis, micros + "000"}
}

// timeTexts has a time in UTC: with the column's digits, or only those that it needs.
func (c Column) timeTexts(t time.Time) (texts []string) {
	if c.Type == "date" {
		return []string{t.Format(time.DateOnly) + "Z"}
	}
	layout := "2006-01-02T15:04:05"
	if c.Type == "time" || c.Type == "timetz" {
		layout = time.TimeOnly
	}
	const mostDigits = 6
	digits := mostDigits
	if c.Modifier >= 0 {
		digits = int(c.Modifier)
	}
	fractions := []string{"." + strings.Repeat("0", digits), ".999999", ".000000"}
	if c.Type != "timestamptz" || digits == 0 {
		fractions = fractions[1:]
	}
	for _, fraction := range fractions {
		texts = append(texts, t.Format(layout+fraction)+"Z")
	}
	return texts
}

var zonedTime = regexp.MustCompile(`\d{4}-\d\d-\d\d [\d:.]+[+-][\d:]+`)

// sameRange compares two tstzranges. A record's is in the connector's zone.
func sameRange(printed, sent string) Verdict {
	inUTC := func(bound string) string {
		var t pgtype.Timestamptz
		if t.Scan(bound) != nil {
			return bound
		}
		return t.Time.UTC().Format(codec.InstantLayout)
	}
	return verdict(zonedTime.ReplaceAllStringFunc(printed, inUTC) == zonedTime.ReplaceAllStringFunc(sent, inUTC))
}

var intervalText = regexp.MustCompile(`^P(-?\d+)Y(-?\d+)M(-?\d+)DT(-?\d+)H(-?\d+)M(-?[\d.]+)S$`)

// sameInterval goes by microseconds, with the days that Debezium gives a month. It works them out in floating point.
func sameInterval(printed, sent string) Verdict {
	const (
		second = 1e6
		day    = 24 * 60 * 60 * second
		month  = 365.25 / 12 * day
	)
	var interval pgtype.Interval
	if interval.Scan(printed) != nil {
		return Unknown
	}
	got, err := strconv.ParseFloat(sent, 64)
	if parts := intervalText.FindStringSubmatch(sent); parts != nil {
		got, err = 0, nil
		for i, unit := range []float64{12 * month, month, day, 60 * 60 * second, 60 * second, second} {
			count, _ := strconv.ParseFloat(parts[i+1], 64)
			got += count * unit
		}
	}
	want := float64(interval.Months)*month + float64(interval.Days)*day + float64(interval.Microseconds)
	return verdict(err == nil && math.Abs(got-want) <= max(1.5, math.Abs(want)*1e-15))
}
