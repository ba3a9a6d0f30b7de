package toolbox

import (
	"os"
	"sync"

	"github.com/tenon/tenon/internal/tool/show"
)

// Together these bound the disk that a Box's commands can fill with output.
const (
	maxSpillSize  = 8 << 20
	maxSpillFiles = 16
)

// spillStore keeps the output of the latest commands whose results were cut.
type spillStore struct {
	dir string

	mu    sync.Mutex
	paths []string
}

// create returns nil when there is no folder for output or it cannot be written.
// A nil *spillFile is usable and keeps nothing.
func (s *spillStore) create() *spillFile { return s.createAs("output-*.txt") }

func (s *spillStore) createAs(pattern string) *spillFile {
	if s.dir == "" || os.MkdirAll(s.dir, 0o700) != nil {
		return nil
	}
	f, err := os.CreateTemp(s.dir, pattern)
	if err != nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.paths = append(s.paths, f.Name())
	if len(s.paths) > maxSpillFiles {
		_ = os.Remove(s.paths[0])
		s.paths = s.paths[1:]
	}
	return &spillFile{file: f}
}

type spillFile struct {
	file    *os.File
	size    int
	partial bool
}

func (f *spillFile) write(text []byte) {
	if f == nil || f.partial {
		return
	}
	n, _ := f.file.Write(text[:min(len(text), maxSpillSize-f.size)])
	f.size += n
	f.partial = n < len(text)
}

func (f *spillFile) close() {
	if f != nil {
		f.file.Close()
	}
}

// describe returns a sentence that says where the output is.
func (f *spillFile) describe() string {
	if f == nil {
		return ""
	}
	extent := "whole output"
	if f.partial {
		extent = "first " + show.ByteSize(int64(f.size))
	}
	return " Use grep or sed on the " + extent + " in " + f.file.Name()
}
