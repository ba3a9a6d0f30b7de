//go:build !linux

package sandbox

import "errors"

func prepareOverlay(rule) error { return errors.ErrUnsupported }

func writtenAt(rule, string) string { return "" }

func (*Confiner) probeOverlay(_, _ string) error { return errors.ErrUnsupported }

func canCopyUp(string) bool { return false }

// Patches is for Linux alone.
func (Mount) Patches() string { return "" }

// WasWritten is for Linux alone.
func (Mount) WasWritten(func(string) bool) bool { return false }

// LinkWrites is for Linux alone.
func (Mount) LinkWrites() (string, map[string]bool, error) { return "", nil, errors.ErrUnsupported }
