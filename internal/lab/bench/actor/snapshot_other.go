//go:build !linux

package actor

import "errors"

var errNoSnapshots = errors.New("only Linux can suspend an actor")

func reserve(string, int64) error { return errNoSnapshots }

func mapFile(string) (array, error) { return nil, errNoSnapshots }

func (s *server) release() error { return errNoSnapshots }
