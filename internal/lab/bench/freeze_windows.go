package bench

import "errors"

// Options.Check refuses to pause here.

func freeze(string) error { return errors.ErrUnsupported }

func thaw(string) error { return errors.ErrUnsupported }
