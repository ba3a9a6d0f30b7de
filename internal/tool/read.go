package tool

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

const (
	// defaultPageLines applies when a call gives no limit.
	defaultPageLines = 2000
	// maxLineWidth keeps one minified line from filling a page. A line read alone may fill it.
	maxLineWidth = 2000
	readBuffer   = 64 << 10
)

func (b *Box) readFile(ctx context.Context, at place, a args, limit int) (Outcome, error) {
	f, info, err := at.openFile()
	if err != nil {
		return Outcome{}, err
	}
	defer f.Close()
	hash := sha256.New()
	var source io.Reader = contextReader{ctx, f}
	// Only a file that write_file could replace is read to its end, for its digest and its length in lines.
	whole := info.Size() <= MaxFileSize
	if whole {
		source = io.TeeReader(source, hash)
	}
	lines, err := newLineReader(source, info.Size())
	if err != nil {
		return Outcome{}, err
	}
	p := newPage(a, limit, b.opts.Mask)
	if err := p.fill(lines); err != nil {
		return Outcome{}, err
	}
	if !whole {
		return Outcome{Text: p.render("of a " + byteSize(info.Size()) + " file")}, nil
	}
	if err := lines.skipTo(-1); err != nil {
		return Outcome{}, err
	}
	digest := formatDigest(hash.Sum(nil))
	b.known.Store(at.real, digest)
	return Outcome{Text: p.render("of " + strconv.Itoa(lines.count)), Digest: digest}, nil
}

// page is the numbered lines that one read_file call returns.
type page struct {
	first, last, maxLines int
	room, width           int
	mask                  func(string) string
	text                  strings.Builder
	more                  bool
}

func newPage(a args, limit int, mask func(string) string) *page {
	p := &page{first: max(a.offset, 1), maxLines: a.limit, room: limit - footerRoom, mask: mask}
	if p.maxLines == 0 {
		p.maxLines = defaultPageLines
	}
	// Any one line fits with its number and its note, so every page makes progress.
	p.width = p.room - footerRoom
	if p.maxLines > 1 {
		p.width = min(p.width, maxLineWidth)
	}
	return p
}

func (p *page) fill(lines *lineReader) error {
	if err := lines.skipTo(p.first - 1); err != nil {
		return err
	}
	for {
		start, length, err := lines.next(p.width + 8*secretMargin)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		row := strconv.Itoa(lines.count) + "\t" + p.show(start, length) + "\n"
		p.more = lines.count-p.first >= p.maxLines || p.text.Len()+len(row) > p.room
		if p.more {
			break
		}
		p.text.WriteString(row)
		p.last = lines.count
	}
	if p.last == 0 && lines.count > 0 {
		return fmt.Errorf("offset %d is past the end; the file has %s", p.first, count(lines.count, "line"))
	}
	return nil
}

// show masks and cuts the start of a line that is length bytes long.
func (p *page) show(start []byte, length int) string {
	partial := len(start) < length
	if partial {
		start = start[:len(firstBytes(string(start), len(start)-1))]
	}
	line := p.mask(displayLine(start))
	if partial {
		// The end may be half a secret, which the mask cannot know.
		line = firstBytes(line, len(line)-secretMargin)
	} else if len(line) <= p.width {
		return line
	}
	advice := "read it alone with limit 1"
	if p.maxLines == 1 {
		advice = "use search or bash"
	}
	return fmt.Sprintf("%s%s [line of %s cut; for more, %s]", firstBytes(line, p.width), ellipsis, byteSize(int64(length)), advice)
}

func (p *page) render(ofWhat string) string {
	switch {
	case p.last == 0:
		return "[The file is empty.]"
	case p.more:
		return fmt.Sprintf("%s[Lines %d-%d %s. Read on with offset %d.]", p.text.String(), p.first, p.last, ofWhat, p.last+1)
	}
	return strings.TrimSuffix(p.text.String(), "\n")
}

// lineReader reads the lines of a text file in constant memory.
type lineReader struct {
	r *bufio.Reader
	// count is how many lines have been passed.
	count int
	kept  []byte
}

func newLineReader(source io.Reader, size int64) (*lineReader, error) {
	r := bufio.NewReaderSize(source, readBuffer)
	head, err := r.Peek(sniffSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	c, isText := sniff(head)
	if !isText {
		return nil, binaryError(head, size)
	}
	_, err = r.Discard(len(c.mark()))
	return &lineReader{r: bufio.NewReaderSize(c.stream(r), readBuffer)}, err
}

// next returns at most keep bytes of the next line, and its full length, both without its ending.
func (l *lineReader) next(keep int) (start []byte, length int, err error) {
	l.kept = l.kept[:0]
	for more, first := true, true; more; first = false {
		var piece []byte
		piece, more, err = l.r.ReadLine()
		if err != nil && (first || !errors.Is(err, io.EOF)) {
			return nil, 0, err
		}
		length += len(piece)
		l.kept = append(l.kept, piece[:min(len(piece), keep-len(l.kept))]...)
	}
	l.count++
	return l.kept, length, nil
}

// skipTo passes lines until count is n or the file ends. A negative n passes them all.
func (l *lineReader) skipTo(n int) error {
	for l.count != n {
		// Whole buffers are counted at once, which is many times quicker than taking each line.
		buffered, _ := l.r.Peek(l.r.Buffered())
		if lines := bytes.Count(buffered, []byte{'\n'}); lines > 0 && (n < 0 || l.count+lines <= n) {
			l.count += lines
			_, _ = l.r.Discard(bytes.LastIndexByte(buffered, '\n') + 1)
		} else if _, _, err := l.next(0); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

// contextReader stops a long read once its context ends.
type contextReader struct {
	ctx context.Context
	r   io.Reader
}

func (c contextReader) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.r.Read(p)
}
