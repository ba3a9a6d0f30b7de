package modeltest

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"time"
)

type digest = [sha256.Size]byte

// prompt is a request as a model reads it: a chain of blocks, each hashed with
// all that came before. One pass serves the token count, the cache and signatures.
type prompt struct {
	bytesPerToken int
	prefixes      []prefix
	scratch       []byte
}

// prefix is the prompt up to the end of one block.
type prefix struct {
	hash digest
	size int
	// marker is the lifetime that a cache marker on the block asks for, or 0.
	marker time.Duration
}

// add appends a block and returns the bytes it takes. The label stands in for the block's framing.
func (p *prompt) add(label string, content ...string) int {
	size := len(label)
	for _, part := range content {
		size += len(part)
	}
	p.addSized(size, label, content...)
	return size
}

func (p *prompt) addSized(size int, label string, content ...string) {
	last := p.last()
	p.scratch = append(p.scratch[:0], last.hash[:]...)
	p.scratch = append(p.scratch, label...)
	for _, part := range content {
		p.scratch = binary.BigEndian.AppendUint32(p.scratch, uint32(len(part)))
		p.scratch = append(p.scratch, part...)
	}
	p.prefixes = append(p.prefixes, prefix{hash: sha256.Sum256(p.scratch), size: last.size + size})
}

// mark puts a cache marker on the last block.
func (p *prompt) mark(lifetime time.Duration) {
	if n := len(p.prefixes); n > 0 {
		p.prefixes[n-1].marker = lifetime
	}
}

// collapse shrinks the prompt to size bytes that share no prefix with another prompt.
func (p *prompt) collapse(size int) {
	p.prefixes = []prefix{{hash: p.last().hash, size: size}}
}

func (p *prompt) last() prefix {
	if len(p.prefixes) == 0 {
		return prefix{}
	}
	return p.prefixes[len(p.prefixes)-1]
}

func (p *prompt) size() int   { return p.last().size }
func (p *prompt) tokens() int { return p.tokensIn(p.size()) }

func (p *prompt) tokensIn(size int) int { return (size + p.bytesPerToken - 1) / p.bytesPerToken }

// signatureSize is the length of what sign returns.
const signatureSize = 18

// sign authenticates what a client must send back unchanged. Its key is fixed,
// so a conversation that one server began is valid on the next.
func sign(parts ...string) string {
	mac := hmac.New(sha256.New, []byte("modeltest"))
	for _, part := range parts {
		mac.Write(append([]byte(part), 0))
	}
	return string(mac.Sum(nil)[:signatureSize])
}
