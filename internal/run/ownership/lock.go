package ownership

import (
	"context"
	"errors"
	"fmt"

	"github.com/tenon/tenon/internal/files/machinelock"
)

// ErrBusy means that a run or an undo is changing the folder already.
var ErrBusy = errors.New("another run is changing the files")

// LockFolder admits one run or undo to the user's folder. With two, each would take the other's changes for its own.
func LockFolder(ctx context.Context, root string) (release func(), err error) {
	release, err = machinelock.OnFolder(ctx, "checkout", root)
	if errors.Is(err, machinelock.ErrTaken) {
		return nil, fmt.Errorf("%w in %s. See it with tenon ls, and wait for it or stop it", ErrBusy, root)
	}
	return release, err
}
