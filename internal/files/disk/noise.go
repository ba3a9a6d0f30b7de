package disk

import (
	"encoding/binary"
	"math/rand/v2"
)

// noise reads as endless bytes that a file system cannot compress, as it could zeros. It is several times as quick as rand.ChaCha8.
type noise struct{ source rand.PCG }

func (n *noise) Read(p []byte) (int, error) {
	const word = 8
	// The last few bytes are left as they are.
	for rest := p; len(rest) >= word; rest = rest[word:] {
		binary.LittleEndian.PutUint64(rest, n.source.Uint64())
	}
	return len(p), nil
}
