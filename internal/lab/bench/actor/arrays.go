package actor

import (
	"encoding/binary"
	"math/rand/v2"
	"os"
)

const (
	cursorSize = 8
	walkStride = 4096
)

// array is a script's array, followed by eight bytes of cursor: the offset at which the next churn starts.
// Whatever saves or digests the array thus covers its cursor too.
type array []byte

func (a array) data() []byte { return a[:len(a)-cursorSize] }

func (a array) cursor() []byte { return a[len(a)-cursorSize:] }

func (s *server) fill(op Op) (Reply, error) {
	if a, found := s.arrays[op.Key]; !found || int64(len(a.data())) < op.Size {
		if err := s.allocate(op.Key, op.Size+cursorSize); err != nil {
			return Reply{}, err
		}
	}
	_, err := s.random.Read(s.arrays[op.Key][:op.Size])
	return Reply{Bytes: op.Size}, err
}

// allocate makes a new array for a key. It frees the old one first, so that the two are never measured together.
func (s *server) allocate(key string, size int64) error {
	if old, found := s.arrays[key]; found {
		delete(s.arrays, key)
		if err := free(old); err != nil {
			return err
		}
	}
	if !s.mapped {
		a, err := allocateInMemory(size)
		if err == nil {
			s.arrays[key] = a
		}
		return err
	}
	path := join(ArraysDir(s.dir), key)
	err := reserve(path, size)
	if err == nil {
		err = s.mapArray(key)
	}
	if err != nil {
		os.Remove(path)
	}
	return err
}

// restoreArrays maps the arrays that an earlier process left. It reads none of their bytes: each page comes back when it is first touched.
func (s *server) restoreArrays() error {
	entries, err := os.ReadDir(ArraysDir(s.dir))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := s.mapArray(entry.Name()); err != nil {
			return err
		}
	}
	return nil
}

func (s *server) mapArray(key string) error {
	a, err := mapFile(join(ArraysDir(s.dir), key))
	if err == nil {
		s.arrays[key] = a
	}
	return err
}

// churn overwrites size bytes from the cursor on, wrapping round at the end, and moves the cursor past them.
func (a array) churn(size int64, random *rand.ChaCha8) Reply {
	data := a.data()
	length := int64(len(data))
	size = min(size, length)
	from := int64(binary.LittleEndian.Uint64(a.cursor()))
	untilEnd := min(size, length-from)
	_, _ = random.Read(data[from : from+untilEnd]) // it never fails
	_, _ = random.Read(data[:size-untilEnd])
	binary.LittleEndian.PutUint64(a.cursor(), uint64((from+size)%length))
	return Reply{Bytes: size}
}

// walk reads one byte of each page.
func (a array) walk() Reply {
	data := a.data()
	reply := Reply{Bytes: int64(len(data))}
	for i := 0; i < len(data); i += walkStride {
		reply.XOR ^= data[i]
	}
	return reply
}
