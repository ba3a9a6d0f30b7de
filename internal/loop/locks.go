package loop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/files/machinelock"
)

// lockNamed takes a task's named locks, which bind the whole machine. It takes them in one order, so that no two lanes wait for each other.
func lockNamed(ctx context.Context, names []string) (release func(), err error) {
	var releases []func()
	release = func() {
		for _, releaseOne := range releases {
			releaseOne()
		}
	}
	ordered := strings.Fields(strings.ToLower(strings.Join(names, " ")))
	slices.Sort(ordered)
	for _, name := range slices.Compact(ordered) {
		releaseOne, err := machinelock.Wait(ctx, "named-"+name)
		if err != nil {
			release()
			return nil, err
		}
		releases = append(releases, releaseOne)
	}
	return release, nil
}

// ErrBusy means that the repository has a loop already.
var ErrBusy = errors.New("another loop is at work in this repository; see it with tenon board, and wait for it or stop it")

// lockRepository admits one loop to a repository.
func lockRepository(ctx context.Context, commonDir string) (release func(), err error) {
	release, err = machinelock.OnFolder(ctx, "loop", commonDir)
	if errors.Is(err, machinelock.ErrTaken) {
		return nil, ErrBusy
	}
	return release, err
}

// lockChange admits one loop to a run that is being landed, or to a pull request that is being followed.
func lockChange(ctx context.Context, commonDir, name string) (release func(), err error) {
	release, err = machinelock.OnFolder(ctx, "loop-"+name, commonDir)
	if errors.Is(err, machinelock.ErrTaken) {
		return nil, fmt.Errorf("another tenon is at work on %s; see it with tenon board, and wait for it or stop it", name)
	}
	return release, err
}
