package testenv

import (
	"os/exec"
)

func leaveRoot(*exec.Cmd) {}
