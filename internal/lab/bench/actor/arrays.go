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

// array is its bytes and then its cursor, so that whatever saves or digests the one covers the other.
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

// allocate gives up the old array first, so that the two never count together.
func (s *server) allocate(key string, size int64) error {
	if old, found := s.arrays[key]; found {
		delete(s.arrays, key)
		if err := free(old); err != nil {
			return err
		}
	}
	if !s.mapped {
		a, err := anonymous(size)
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

// restoreArrays reads none of their bytes: each page comes back when it is first touched.
func (s *server) restoreArrays() error {
	entries, err := os.ReadDir(ArraysDir(s.dir))
	for i := 0; err == nil && i < len(entries); i++ {
		err = s.mapArray(entries[i].Name())
	}
	return err
}

func (s *server) mapArray(key string) error {
	a, err := mapFile(join(ArraysDir(s.dir), key))
	if err == nil {
		s.arrays[key] = a
	}
	return err
}

func (a array) churn(size int64, random *rand.ChaCha8) Reply {
	data, length := a.data(), int64(len(a.data()))
	size = min(size, length)
	from := int64(binary.LittleEndian.Uint64(a.cursor()))
	untilEnd := min(size, length-from)
	_, _ = random.Read(data[from : from+untilEnd]) // it never fails
	_, _ = random.Read(data[:size-untilEnd])
	binary.LittleEndian.PutUint64(a.cursor(), uint64((from+size)%length))
	return Reply{Bytes: size}
}

func (a array) walk() Reply {
	data := a.data()
	reply := Reply{Bytes: int64(len(data))}
	for i := 0; i < len(data); i += walkStride {
		reply.XOR ^= data[i]
	}
	return reply
}
