//go:build !linux

package testenv

import "os/exec"

func leaveRoot(*exec.Cmd) {}
