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

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/files/textfile/bom"
	"github.com/tenon/tenon/internal/sandbox/secret"
	"github.com/tenon/tenon/internal/tool/document"
	"github.com/tenon/tenon/internal/tool/show"
)

// ReadFile names the tool that returns a page of a text file, or a picture.
const ReadFile = "read_file"

var readFileTool = Definition{
	Name:        ReadFile,
	Description: "Read a text file or an image, also a dependency's or the standard library's. Line numbers and their tabs are not part of the file.",
	Params: []Param{
		{Name: "path", Need: NonEmpty},
		{Name: "offset", Type: Integer, Description: "First line, from 1"},
		{Name: "limit", Type: Integer, Description: "Most lines"},
	},
	Traits:  ReadsFiles | LongResults | LastingResults | SubjectIsFile,
	Kind:    KindRead,
	Verb:    "Read",
	Subject: argument("path"),
	Run:     readFile,
}

const (
	// defaultPageLines applies when a call gives no limit.
	defaultPageLines = 2000
	// maxLineWidth keeps one minified line from filling a page. A line read alone may fill it.
	maxLineWidth = 2000
	readBuffer   = 64 << 10
)

func readFile(ctx context.Context, c Call) (Outcome, error) {
	p := newPage(c.Args.Integer("offset"), c.Args.Integer("limit"), c.Limit, c.Mask)
	return c.Reading(c.Args.String("path"), func(file Path) (Outcome, error) {
		out, err := readPage(ctx, file, p)
		if errors.Is(err, ErrPicture) {
			return showPicture(file)
		}
		return out, err
	})
}

func showPicture(file Path) (Outcome, error) {
	picture, description, err := file.Picture()
	if err != nil {
		return Outcome{}, err
	}
	return Outcome{Text: "[" + description + "]", Images: []event.Image{picture}}, nil
}

// readPage fills the page from the file, and notes that the model has seen the file's content.
func readPage(ctx context.Context, file Path, p *page) (Outcome, error) {
	f, size, err := file.OpenText(ctx)
	if err != nil {
		return Outcome{}, err
	}
	defer f.Close()
	hash := sha256.New()
	var source io.Reader = f
	// Only a file that write_file could replace is read to its end, for its digest and its length in lines.
	whole := size <= document.MaxSize
	if whole {
		source = io.TeeReader(source, hash)
	}
	lines := newLineReader(source)
	if err := p.fill(lines); err != nil {
		return Outcome{}, err
	}
	if !whole {
		return Outcome{Text: p.render("of a " + show.ByteSize(size) + " file")}, nil
	}
	if err := lines.skipTo(-1); err != nil {
		return Outcome{}, err
	}
	digest := document.FormatDigest(hash.Sum(nil))
	file.SetSeen(digest)
	return Outcome{Text: p.render("of " + strconv.Itoa(lines.count)), Digest: digest}, nil
}

// page is the numbered lines that one read_file call returns.
type page struct {
	// inKey is set between the header of a private key and its end.
	inKey                 bool
	first, last, maxLines int
	// capacity is the most bytes of all rows, and width of one line.
	capacity, width int
	mask            func(string) string
	text            strings.Builder
	more            bool
}

func newPage(offset, maxLines, limit int, mask func(string) string) *page {
	p := &page{first: max(offset, 1), maxLines: maxLines, capacity: limit - footerBytes, mask: mask}
	if p.maxLines == 0 {
		p.maxLines = defaultPageLines
	}
	// Any one line fits with its number and its note, so every page makes progress.
	p.width = p.capacity - footerBytes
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
		start, length, err := lines.next(p.width + 8*show.SecretMargin)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		row := strconv.Itoa(lines.count) + "\t" + p.format(start, length) + "\n"
		p.more = lines.count-p.first >= p.maxLines || p.text.Len()+len(row) > p.capacity
		if p.more {
			break
		}
		p.text.WriteString(row)
		p.last = lines.count
	}
	if p.last == 0 && lines.count > 0 {
		return fmt.Errorf("offset %d is past the end; the file has %s", p.first, show.Count(lines.count, "line"))
	}
	return nil
}

// format masks and cuts the start of a line that is length bytes long.
func (p *page) format(start []byte, length int) string {
	partial := len(start) < length
	if partial {
		start = start[:len(show.FirstBytes(string(start), len(start)-1))]
	}
	line := p.maskLine(show.ValidUTF8(string(start)))
	if partial {
		// The end may be half a secret, which the mask cannot know.
		line = show.FirstBytes(line, len(line)-show.SecretMargin)
	} else if len(line) <= p.width {
		return line
	}
	advice := "read it alone with limit 1"
	if p.maxLines == 1 {
		advice = "use search or bash"
	}
	return fmt.Sprintf("%s%s [line of %s cut; for more, %s]", show.FirstBytes(line, p.width), show.Ellipsis, show.ByteSize(int64(length)), advice)
}

// maskLine masks a line of a private key together with the key's header, without which it cannot be recognised.
func (p *page) maskLine(line string) string {
	const header = "-----BEGIN PRIVATE KEY-----\n"
	wasInKey := p.inKey
	p.inKey = (wasInKey || secret.OpensKey(line)) && !strings.Contains(line, "-----END ")
	if wasInKey {
		_, masked, _ := strings.Cut(p.mask(header+line), "\n")
		return masked
	}
	return p.mask(line)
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

func newLineReader(source io.Reader) *lineReader {
	decoded := bom.NewReader(bufio.NewReaderSize(source, readBuffer))
	return &lineReader{r: bufio.NewReaderSize(decoded, readBuffer)}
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
		lines := bytes.Count(buffered, []byte{'\n'})
		if lines > 0 && (n < 0 || l.count+lines <= n) {
			l.count += lines
			_, _ = l.r.Discard(bytes.LastIndexByte(buffered, '\n') + 1)
			continue
		}
		_, _, err := l.next(0)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
	}
	return nil
}
