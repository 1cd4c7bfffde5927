package traces

import (
	"strings"
	"testing"
)

func TestTracesAreOffUnlessAskedFor(t *testing.T) {
	for settings, want := range map[string]bool{
		"":                                false,
		"SERVICE_NAME=x":                  false,
		"TRACES_EXPORTER=otlp":            true,
		"EXPORTER_OTLP_ENDPOINT=x":        true,
		"EXPORTER_OTLP_TRACES_ENDPOINT=x": true,
		"EXPORTER_OTLP_ENDPOINT=x TRACES_EXPORTER=none": false,
		"EXPORTER_OTLP_ENDPOINT=x SDK_DISABLED=TRUE":    false,
	} {
		t.Run(settings, func(t *testing.T) {
			for _, name := range []string{"TRACES_EXPORTER", "SDK_DISABLED", "EXPORTER_OTLP_ENDPOINT", "EXPORTER_OTLP_TRACES_ENDPOINT"} {
				t.Setenv("OTEL_"+name, "")
			}
			for setting := range strings.FieldsSeq(settings) {
				name, value, _ := strings.Cut(setting, "=")
				t.Setenv("OTEL_"+name, value)
			}
			if wanted() != want {
				t.Errorf("wanted = %v", !want)
			}
		})
	}
}
