//go:build !linux

package gc

func unmapCode() {}
