package pgurl

import (
	"strings"
	"testing"
)

func TestAPasswordCannotSpillIntoTheHostOrTheDatabase(t *testing.T) {
	for url, valid := range map[string]bool{
		"postgres://app:a@hunter2@localhost/shop":     false,
		"postgres://app:a@hunter2/b@localhost/shop":   false,
		"postgresql://app:12/hunter2@localhost/shop":  false,
		"postgres://app:a%40hunter2@localhost/sh%40p": true,
		"postgres://app:a?hunter2@localhost/shop":     true,
		"postgres://localhost/shop?user=app@example":  true,
		"postgres://app@localhost?password=a@hunter2": true,
	} {
		if _, err := Parse(url); (err == nil) != valid || err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", url, err)
		}
	}
}
