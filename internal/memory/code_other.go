//go:build !linux

package memory

func unmapCode() {}
