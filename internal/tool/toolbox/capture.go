package toolbox

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/tenon/tenon/internal/tool/show"
)

// maskBlock is how much output gathers before it is masked and passed on.
const maskBlock = 64 << 10

// capture keeps the head and the tail of a command's output, masked, in bounded memory.
type capture struct {
	limit  int
	mask   func(string) string
	spills *spillStore

	// pending is not yet known to be free of secrets.
	pending []byte
	// head is the first limit bytes; tail is at least the last limit bytes.
	head, tail []byte
	size       int64
	lines      int64
	spill      *spillFile
}

func newCapture(limit int, mask func(string) string, spills *spillStore) *capture {
	return &capture{limit: limit, mask: mask, spills: spills}
}

func (c *capture) add(text []byte) {
	c.pending = append(c.pending, text...)
	if len(c.pending) < maskBlock {
		return
	}
	// The end may be half a secret, so it waits to be masked again with what follows.
	masked := c.mask(string(c.pending))
	safe := max(len(masked)-show.SecretMargin, 0)
	c.pending = append(c.pending[:0], masked...)
	c.keep(c.pending[:safe])
	c.pending = c.pending[:copy(c.pending, c.pending[safe:])]
}

// finish takes in what is pending. Call it once, before Ending and Render.
func (c *capture) finish() {
	c.keep([]byte(c.mask(string(c.pending))))
	c.spill.close()
}

func (c *capture) keep(text []byte) {
	if c.size <= int64(c.limit) && c.size+int64(len(text)) > int64(c.limit) {
		c.spill = c.spills.create()
		c.spill.write(c.head)
	}
	c.spill.write(text)
	c.size += int64(len(text))
	c.lines += int64(bytes.Count(text, []byte{'\n'}))
	c.head = append(c.head, text[:min(len(text), c.limit-len(c.head))]...)
	c.tail = append(c.tail, text...)
	if len(c.tail) > 2*c.limit {
		c.tail = c.tail[:copy(c.tail, c.tail[len(c.tail)-c.limit:])]
	}
}

// Ending returns the last few lines.
func (c *capture) Ending() string { return string(c.tail[max(len(c.tail)-300, 0):]) }

// kept returns the head, and the tail if there was more.
func (c *capture) kept() string {
	if c.size <= int64(c.limit) {
		return string(c.head)
	}
	return string(c.head) + "\n" + string(c.tail)
}

// Render returns the output followed by status, within the limit.
func (c *capture) Render(status string) string {
	head := show.ValidUTF8(string(c.head))
	if c.size <= int64(c.limit) {
		if whole := show.EndLine(head) + status; len(whole) <= c.limit {
			return whole
		}
		c.spill = c.spills.create()
		c.spill.write(c.head)
		c.spill.close()
	}
	where := c.spill.describe()
	const noteBytes = 80
	space := max(c.limit-len(status)-len(where)-noteBytes, 0)
	// The end of the output, where failures are summed up, gets the larger share.
	head = show.FirstBytes(head, space/3)
	if i := strings.LastIndexByte(head, '\n'); i >= len(head)/2 {
		head = head[:i+1]
	}
	tail := show.LastBytes(show.ValidUTF8(string(c.tail)), space-len(head))
	if i := strings.IndexByte(tail, '\n'); i >= 0 && i < len(tail)/2 {
		tail = tail[i+1:]
	}
	cutBytes := max(c.size-int64(len(head)+len(tail)), 0)
	cutLines := max(c.lines-int64(strings.Count(head, "\n")+strings.Count(tail, "\n")), 0)
	return fmt.Sprintf("%s[%s (%s) cut here.%s]\n%s%s", show.EndLine(head), show.Count(cutBytes, "byte"), show.Count(cutLines, "line"), where, show.EndLine(tail), status)
}
