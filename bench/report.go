package main

import (
	"encoding/json"
	"fmt"
	"os"
)

// report prints a Markdown table, and writes JSON to a file unless its name is empty.
func report(results []result, file string) error {
	figure := func(format string, value float64) string {
		if value == 0 {
			return ""
		}
		return fmt.Sprintf(format, value)
	}
	fmt.Println("| load | system | calls/s | p50 ms | p99 ms | server CPU µs/call | peak MB | first ÷ this |")
	fmt.Println("|---|---|--:|--:|--:|--:|--:|--:|")
	var first result
	for _, r := range results {
		load, ratio := "", 0.0
		if r.Load != first.Load {
			first, load = r, r.Load
		} else if r.PerSecond > 0 {
			ratio = first.PerSecond / r.PerSecond
		}
		fmt.Printf("| %s | %s%s | %s | %s | %s | %s | %s | %s |\n", load, r.System, figure(" (%.0f failed)", float64(r.Failed)),
			figure("%.1f", r.PerSecond), figure("%.2f", r.P50), figure("%.2f", r.P99), figure("%.0f", r.CPU), figure("%.0f", r.PeakMB), figure("%.2f", ratio))
	}
	if file == "" {
		return nil
	}
	text, err := json.MarshalIndent(results, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(file, append(text, '\n'), 0o600)
}
