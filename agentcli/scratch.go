package agentcli

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/gofrs/flock"

	"github.com/tenon/tenon/internal/sandbox/proc"
)

// markVariable holds a scratch folder's name in the environment of the processes that use it.
const markVariable = "AGENTCLI_RUN"

// scratch is a folder outside the project for the files of one run or one temporary lease.
// Its owner holds a lock beside it, so one that was left behind can be told from one in use.
type scratch struct {
	path string
	lock *flock.Flock
}

func (r *Runner) scratchRoot() string { return filepath.Join(r.options.StateDir, "live") }

func scratchAt(path string) *scratch { return &scratch{path, flock.New(path + ".lock")} }

func (r *Runner) newScratch() (*scratch, error) {
	s := scratchAt(filepath.Join(r.scratchRoot(), strings.ToLower(rand.Text())))
	err := r.ensureStateDir()
	if err == nil {
		err = s.lock.Lock()
	}
	if err == nil {
		if err = os.MkdirAll(s.output(), 0o700); err != nil {
			s.remove()
		}
	}
	if err != nil {
		return nil, fmt.Errorf("make a folder for the run in Options.StateDir: %w", err)
	}
	return s, nil
}

func (r *Runner) ensureStateDir() error {
	if r.options.StateDir == "" {
		return errors.New("it is not set, and the user has no cache folder")
	}
	return os.MkdirAll(r.scratchRoot(), 0o700)
}

// output returns the one part of the folder that the CLI may write.
func (s *scratch) output() string { return filepath.Join(s.path, "output") }

func (s *scratch) write(name string, content []byte) (path string, err error) {
	path = filepath.Join(s.path, name)
	return path, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, content, 0o700))
}

func (s *scratch) copy(name, from string) (path string, err error) {
	content, err := os.ReadFile(from)
	if err != nil {
		return "", err
	}
	return s.write(name, content)
}

// endProcesses ends all that carry the folder's mark.
func (s *scratch) endProcesses() { proc.EndMarked(markVariable, filepath.Base(s.path)) }

// remove leaves what it cannot remove to the next sweep.
func (s *scratch) remove() {
	err := os.RemoveAll(s.path)
	s.lock.Close()
	if err == nil {
		os.Remove(s.lock.Path())
	}
}

// Sweep ends the processes and removes the folders of runs whose caller died, and returns how many it found.
// It knows a process by a random mark in its environment and keeps no ids, so it cannot hit one that has reused an id.
// Every run sweeps as it ends.
func (r *Runner) Sweep() (swept int) {
	entries, _ := os.ReadDir(r.scratchRoot()) // with no folder there is nothing to sweep
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		s := scratchAt(filepath.Join(r.scratchRoot(), entry.Name()))
		if free, _ := s.lock.TryLock(); free {
			s.endProcesses()
			(&Home{path: filepath.Join(s.path, homeFolder)}).unlink()
			s.remove()
			swept++
		}
	}
	return swept
}

// openBeneath opens a regular file in a folder that the model can write, where a link could lead anywhere and a pipe would block.
func openBeneath(folder, name string) (*os.File, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	f, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		f.Close()
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	return f, nil
}

// readBeneath is openBeneath for the first mebibyte of a file.
func readBeneath(folder, name string) ([]byte, error) {
	f, err := openBeneath(folder, name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, 1<<20))
}

// replaceFile writes a file whole or not at all.
func replaceFile(path string, content []byte) error {
	return replaceFileAfter(func() error { return nil }, path, content)
}

// replaceFileAfter is replaceFile with a last check, which comes after the slow part of the writing.
func replaceFileAfter(check func() error, path string, content []byte) error {
	f, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-*")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(content)
	if err = errors.Join(err, f.Sync(), f.Close(), check()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}
