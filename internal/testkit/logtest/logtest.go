// Package logtest lets a test act at the moment that something is logged.
package logtest

import (
	"bytes"
	"log/slog"
)

// On returns a logger that calls act for each line with a phrase in it, before logging returns.
func On(phrase string, act func()) *slog.Logger {
	return slog.New(slog.NewTextHandler(trigger{phrase, act}, nil))
}

type trigger struct {
	phrase string
	act    func()
}

func (t trigger) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte(t.phrase)) {
		t.act()
	}
	return len(line), nil
}
