//go:build !linux && !darwin

package sandbox

const remedy = "Run tenon under WSL 2 or in a Linux container"

func levels() []level { return nil }

func landlockABI() int { return 0 }

func hostListens(int) bool { return false }
