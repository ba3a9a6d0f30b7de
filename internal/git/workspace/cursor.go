package workspace

import (
	"bytes"
	"encoding/binary"
)

// cursor reads big-endian fields. Once it has run past the end it is marked as failed and yields zeros.
type cursor struct {
	rest   []byte
	failed bool
}

func (c *cursor) fail() {
	c.rest = nil
	c.failed = true
}

func (c *cursor) take(n int) []byte {
	if n < 0 || n > len(c.rest) {
		c.fail()
		return nil
	}
	taken := c.rest[:n]
	c.rest = c.rest[n:]
	return taken
}

func (c *cursor) uint16() uint16 { return binary.BigEndian.Uint16(c.number(2)) }

func (c *cursor) uint32() uint32 { return binary.BigEndian.Uint32(c.number(4)) }

func (c *cursor) uint64() uint64 { return binary.BigEndian.Uint64(c.number(8)) }

func (c *cursor) number(size int) []byte {
	if field := c.take(size); field != nil {
		return field
	}
	return make([]byte, size)
}

func (c *cursor) untilNul() []byte {
	text := c.take(bytes.IndexByte(c.rest, 0))
	c.take(1)
	return text
}

// offsetVarint reads git's variable-length integer, in which every continuation adds one.
func (c *cursor) offsetVarint() int {
	for n := 0; ; n++ {
		b := c.number(1)[0]
		n = n<<7 | int(b&0x7f)
		if b < 0x80 {
			return n
		}
	}
}
