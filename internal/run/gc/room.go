package gc

import (
	"errors"

	"github.com/tenon/tenon/internal/files/disk"
	"github.com/tenon/tenon/internal/git/scratch"
	"github.com/tenon/tenon/internal/proof"
)

// MakeRoom frees enough of a full disk to open the journal and to remove runs from it, so call it before opening the journal.
// It takes the state folder's reserve and, where there is none, the idle copies and the test results, whatever their age.
// Call restore at the end, to set the reserve aside again.
func MakeRoom(stateDir string, dryRun bool) (restore func()) {
	if !errors.Is(disk.Obstacle(stateDir), disk.ErrFull) {
		return func() {}
	}
	if !disk.ReleaseReserve(stateDir) && !dryRun {
		// If these fail, opening the journal reports the full disk.
		_, _ = scratch.Sweep(stateDir, 0, false)
		_, _ = proof.Sweep(stateDir, 0, false)
	}
	return func() { disk.Reserve(stateDir) }
}
