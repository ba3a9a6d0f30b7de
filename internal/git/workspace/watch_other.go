//go:build !linux

package workspace

import "errors"

// watcher is never made on this system, where the scanner polls.
type watcher struct{}

func newWatcher(string) (*watcher, error) { return nil, errors.ErrUnsupported }

func (*watcher) add(*folder, string) error             { return errors.ErrUnsupported }
func (*watcher) addFile(*folder, string) (bool, error) { return false, errors.ErrUnsupported }
func (*watcher) remove(*folder)                        {}
func (*watcher) drain(func(watchEvent)) bool           { return false }
func (*watcher) close() error                          { return nil }
