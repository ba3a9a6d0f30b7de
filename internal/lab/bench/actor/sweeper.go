package actor

import (
	"bufio"
	"errors"
	"io"
	"os"
	"time"
)

// sweepTimeout is how long the sweeper tries to remove a folder. It covers the time that actors take to end once their driver has died.
const sweepTimeout = 5 * time.Second

// Sweeper is a process that removes folders when this one closes it or dies, even of SIGKILL.
// It is not started through package proc, which would end it at that very moment.
type Sweeper struct {
	process *os.Process
	folders *os.File
}

// StartSweeper starts one with no folders.
func StartSweeper() (*Sweeper, error) {
	input, folders, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer input.Close()
	// The name leaves out "tenon", so that killing tenon by name spares it.
	process, err := os.StartProcess(ownProgram(), []string{"folder-sweeper", sweeperRole},
		&os.ProcAttr{Env: []string{}, Files: []*os.File{input, os.Stderr, os.Stderr}, Sys: detachedProcAttr()})
	if err != nil {
		folders.Close()
		return nil, err
	}
	return &Sweeper{process, folders}, nil
}

// Add names a folder to remove.
func (s *Sweeper) Add(folder string) {
	_, _ = io.WriteString(s.folders, folder+"\x00") // if this fails, a driver that is not killed still removes the folder itself
}

// Close returns when the sweeper has done its work.
func (s *Sweeper) Close() {
	s.folders.Close()
	_, _ = s.process.Wait()
}

func sweep(in io.Reader) (err error) {
	var folders []string
	names := bufio.NewReader(in)
	for {
		name, readErr := names.ReadString(0)
		if readErr != nil {
			break // a name that was cut short could be that of another folder, so it is dropped
		}
		folders = append(folders, name[:len(name)-1])
	}
	deadline := time.Now().Add(sweepTimeout)
	for _, folder := range folders {
		failure := os.RemoveAll(folder)
		for failure != nil && time.Now().Before(deadline) {
			time.Sleep(20 * time.Millisecond)
			failure = os.RemoveAll(folder)
		}
		err = errors.Join(err, failure)
	}
	return err
}
