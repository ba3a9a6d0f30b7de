package actor

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"
)

// Kind is what an Op does.
type Kind string

// The kinds of a script. Dwell never reaches an actor.
const (
	Ping           Kind = "ping"
	Ingest         Kind = "ingest"
	WriteDisk      Kind = "write_disk"
	ReadDiskDigest Kind = "read_disk_digest"
	ReadDiskData   Kind = "read_disk_data"
	FillRAM        Kind = "fill_ram"
	ChurnRAM       Kind = "churn_ram"
	WalkRAM        Kind = "walk_ram"
	BurnCPU        Kind = "burn_cpu"
	Dwell          Kind = "dwell"
)

// The kinds that only the driver sends.
const (
	// Digest asks for the SHA-256 of each array, with its cursor, and of each file.
	Digest Kind = "digest"
	// Release writes all state to the disk and drops it from memory. The actor can then exit, or go on.
	Release Kind = "release"
)

// Op is one request. On the wire it is a line of JSON, and an ingest's bytes follow it.
type Op struct {
	Kind     Kind   `json:"kind"`
	Key      string `json:"key,omitempty"`
	Size     int64  `json:"size,omitempty"`
	Millis   int64  `json:"millis,omitempty"`
	Parallel int64  `json:"parallel,omitempty"`
	// Message is what a ping echoes.
	Message string `json:"message,omitempty"`
}

// Duration is how long a burn or a dwell lasts.
func (op Op) Duration() time.Duration { return time.Duration(op.Millis) * time.Millisecond }

// Reply is an answer, also a line of JSON.
type Reply struct {
	// Follows announces that many bytes, after which the real answer comes.
	Follows int64  `json:"follows,omitempty"`
	Error   string `json:"error,omitempty"`
	Message string `json:"message,omitempty"`
	// Bytes is how many were written, read or spanned.
	Bytes      int64             `json:"bytes,omitempty"`
	SHA256     string            `json:"sha256,omitempty"`
	XOR        byte              `json:"xor,omitempty"`
	Iterations int64             `json:"iterations,omitempty"`
	Digests    map[string]string `json:"digests,omitempty"`
	// CPU is the processor time that the op took.
	CPU time.Duration `json:"cpu,omitempty"`
}

// ErrGone means that the actor no longer answers. After any other error it can be asked again.
var ErrGone = errors.New("the actor is gone")

// Client is the driver's end of an actor's standard streams. It takes one call at a time.
type Client struct {
	requests io.Writer
	replies  *bufio.Reader
}

// NewClient returns a Client that writes to an actor's input and reads its output.
func NewClient(input io.Writer, output io.Reader) *Client {
	return &Client{input, bufio.NewReader(output)}
}

// Do has the actor perform an op. An ingest sends the start of payload.
func (c *Client) Do(op Op, payload []byte) (Reply, error) {
	reply, received, err := c.exchange(op, payload)
	switch {
	case err != nil:
		return reply, fmt.Errorf("%w: %w", ErrGone, err)
	case reply.Error != "":
		return reply, errors.New(reply.Error)
	case reply.Message != op.Message:
		return reply, fmt.Errorf("the actor echoed %q for %q", reply.Message, op.Message)
	case op.Kind == ReadDiskData && received != reply.SHA256:
		return reply, errors.New("the bytes that arrived are not those that the actor read")
	}
	return reply, nil
}

// exchange sends an op and reads its reply. It also returns the SHA-256 of the bytes that came with the reply.
func (c *Client) exchange(op Op, payload []byte) (reply Reply, received string, err error) {
	err = json.NewEncoder(c.requests).Encode(op)
	if err == nil && op.Kind == Ingest {
		_, err = c.requests.Write(payload[:op.Size])
	}
	if err == nil {
		reply, err = readLine[Reply](c.replies)
	}
	sum := sha256.New()
	if err == nil && reply.Follows > 0 {
		if _, err = io.CopyN(sum, c.replies, reply.Follows); err == nil {
			reply, err = readLine[Reply](c.replies)
		}
	}
	return reply, hex.EncodeToString(sum.Sum(nil)), err
}

func readLine[T any](r *bufio.Reader) (value T, err error) {
	line, err := r.ReadBytes('\n')
	if err == nil {
		err = json.Unmarshal(line, &value)
	}
	return value, err
}
