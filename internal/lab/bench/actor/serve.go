package actor

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
)

// FilesDir returns the folder for the files of the actor whose folder is dir.
func FilesDir(dir string) string { return join(dir, "files") }

// ArraysDir returns the folder for the arrays of a suspendable actor whose folder is dir.
func ArraysDir(dir string) string { return join(dir, "arrays") }

// join stands in for path/filepath, which is initialised late.
func join(dir, name string) string { return dir + string(os.PathSeparator) + name }

type server struct {
	dir string
	// mapped is set when arrays are files, mapped into memory.
	mapped bool
	arrays map[string]array
	random *rand.ChaCha8
	buffer []byte

	in  *bufio.Reader
	out io.Writer
	// streamErr is set once a request or a reply was cut short, after which the streams cannot be used.
	streamErr error
}

func serveStandardStreams(dir string, mapped bool) error {
	lock, err := lockFolder(dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	return serve(dir, mapped, os.Stdin, os.Stdout)
}

// serve answers requests until its input ends.
func serve(dir string, mapped bool, in io.Reader, out io.Writer) error {
	s := &server{dir: dir, mapped: mapped, arrays: map[string]array{}, random: newRandom(), in: bufio.NewReader(in), out: out}
	if err := errors.Join(os.MkdirAll(FilesDir(dir), 0o700), os.MkdirAll(ArraysDir(dir), 0o700)); err != nil {
		return err
	}
	if err := s.restoreArrays(); err != nil {
		return fmt.Errorf("restore the snapshot: %w", err)
	}
	for s.streamErr == nil {
		op, err := readLine[Op](s.in)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		before := cpuTime()
		reply, err := s.perform(op)
		reply.CPU = cpuTime() - before
		if err != nil {
			reply.Error = err.Error()
		}
		s.send(reply)
	}
	return s.streamErr
}

func (s *server) send(reply Reply) {
	if s.streamErr == nil {
		s.streamErr = json.NewEncoder(s.out).Encode(reply)
	}
}

func (s *server) perform(op Op) (Reply, error) {
	switch op.Kind {
	case Ping:
		return Reply{Message: op.Message}, nil
	case Ingest:
		return s.ingest(op)
	case WriteDisk:
		return s.writeFile(op, s.random)
	case ReadDiskDigest, ReadDiskData:
		return s.readFile(op.Key, op.Kind == ReadDiskData)
	case FillRAM:
		return s.fill(op)
	case ChurnRAM, WalkRAM:
		a, found := s.arrays[op.Key]
		if !found {
			return Reply{}, fmt.Errorf("there is no array %q", op.Key)
		}
		if op.Kind == WalkRAM {
			return a.walk(), nil
		}
		return a.churn(op.Size, s.random), nil
	case BurnCPU:
		return burn(op), nil
	case Digest:
		return s.digest()
	case Release:
		return Reply{}, s.release()
	}
	return Reply{}, fmt.Errorf("an actor cannot do %q", op.Kind)
}

// newRandom makes bytes that no file system or swap can compress or share, faster than the kernel would.
func newRandom() *rand.ChaCha8 {
	var seed []byte
	for range 4 {
		seed = binary.LittleEndian.AppendUint64(seed, rand.Uint64())
	}
	return rand.NewChaCha8([32]byte(seed))
}
