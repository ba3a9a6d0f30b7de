//go:build !linux

package sandbox

import "errors"

func prepareOverlay(rule) error { return errors.ErrUnsupported }

func writtenAt(rule, string) string { return "" }

func (*Confiner) probeOverlay(string) error { return errors.ErrUnsupported }
