//go:build unix && !linux

package proc

func newLauncher() launcher { return &groupLauncher{} }

// EndMarked ends every process whose environment gives the variable that value, with its descendants.
// It keeps no process id from earlier, so an id that has been reused cannot mislead it.
func EndMarked(name, value string) {
	_ = scriptCommand(killTiedScript, name, value).Run() // it fails when there is nothing to kill
}
