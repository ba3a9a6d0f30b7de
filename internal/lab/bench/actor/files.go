package actor

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
)

const chunkSize = 1 << 20

// copy moves exactly size bytes, a chunk at a time.
func (s *server) copy(to io.Writer, from io.Reader, size int64) error {
	if s.buffer == nil {
		s.buffer = make([]byte, chunkSize)
	}
	for ; size > 0; size -= chunkSize {
		chunk := s.buffer[:min(size, chunkSize)]
		if _, err := io.ReadFull(from, chunk); err != nil {
			return err
		}
		if _, err := to.Write(chunk); err != nil {
			return err
		}
	}
	return nil
}

func (s *server) ingest(op Op) (Reply, error) {
	download := io.LimitReader(s.in, op.Size)
	reply, err := s.writeFile(op, download)
	// What a failed write left unread must not pass for the next request.
	_, s.streamErr = io.Copy(io.Discard, download)
	return reply, err
}

func (s *server) writeFile(op Op, from io.Reader) (Reply, error) {
	f, err := os.OpenFile(join(FilesDir(s.dir), op.Key), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return Reply{}, err
	}
	return Reply{Bytes: op.Size}, errors.Join(s.copy(f, from, op.Size), f.Close())
}

func (s *server) readFile(key string, sendBytes bool) (Reply, error) {
	f, err := os.Open(join(FilesDir(s.dir), key))
	if err != nil {
		return Reply{}, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return Reply{}, err
	}
	sum := sha256.New()
	if sendBytes && info.Size() > 0 {
		s.send(Reply{Follows: info.Size()})
		s.streamErr = errors.Join(s.streamErr, s.copy(io.MultiWriter(sum, s.out), f, info.Size()))
	} else {
		err = s.copy(sum, f, info.Size())
	}
	return Reply{Bytes: info.Size(), SHA256: hex.EncodeToString(sum.Sum(nil))}, err
}

func (s *server) digest() (Reply, error) {
	digests := map[string]string{}
	for key, a := range s.arrays {
		sum := sha256.Sum256(a)
		digests["array "+key] = hex.EncodeToString(sum[:])
	}
	entries, err := os.ReadDir(FilesDir(s.dir))
	if err != nil {
		return Reply{Digests: digests}, err
	}
	for _, entry := range entries {
		read, err := s.readFile(entry.Name(), false)
		digests["file "+entry.Name()] = read.SHA256
		if err != nil {
			return Reply{Digests: digests}, err
		}
	}
	return Reply{Digests: digests}, nil
}

// StateFiles lists the arrays and files in an actor's folder.
func StateFiles(dir string) (paths []string, err error) {
	for _, folder := range []string{ArraysDir(dir), FilesDir(dir)} {
		entries, err := os.ReadDir(folder)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			paths = append(paths, join(folder, entry.Name()))
		}
	}
	return paths, nil
}
