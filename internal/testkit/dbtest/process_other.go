//go:build !linux

package dbtest

import "os/exec"

// Tether does nothing here: only Linux can make a program die with its parent.
func Tether(*exec.Cmd) {}

func unprivileged(*exec.Cmd) error { return nil }
