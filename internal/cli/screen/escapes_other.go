//go:build !windows

package screen

func enableEscapes(file) bool { return true }
