package codemode

import (
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	ServeIfSandbox()
	m.Run()
}

func TestAProgramThatCannotBeASandboxIsNotStarted(t *testing.T) {
	canBeSandbox = false
	defer func() { canBeSandbox = true }()
	if _, err := Run(t.Context(), script("return 1")); err == nil || !strings.Contains(err.Error(), "ServeIfSandbox") {
		t.Errorf("got %v", err)
	}
}
