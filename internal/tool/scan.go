package tool

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strconv"
	"strings"
)

const (
	scanBuffer = 128 << 10
	// maxScannedLine bounds a worker's memory. A longer line is searched in pieces.
	maxScannedLine = 8 << 20
	// hitWidth is how much of a matching line is shown.
	hitWidth = 240
)

// scanner searches files one at a time, reusing its buffers.
type scanner struct {
	ctx    context.Context
	root   *os.Root
	finder finder
	mask   func(string) string
	buf    []byte
	// room is how many more bytes of rows are worth keeping. After that, matches are only counted.
	room int
}

func newScanner(ctx context.Context, root *os.Root, m *matcher, mask func(string) string) *scanner {
	return &scanner{ctx: ctx, root: root, finder: finder{matcher: m}, mask: mask, buf: make([]byte, scanBuffer)}
}

func (s *scanner) scanBatch(files []string) batchResult {
	var result batchResult
	for len(files) > 0 {
		dir, _ := path.Split(files[0])
		n := 1
		for n < len(files) && strings.HasPrefix(files[n], dir) && !strings.Contains(files[n][len(dir):], "/") {
			n++
		}
		s.scanFolder(dir, files[:n], &result)
		files = files[n:]
	}
	return result
}

// scanFolder searches files that all lie directly in dir. Deleted files and links are passed over in silence.
func (s *scanner) scanFolder(dir string, files []string, result *batchResult) {
	folder, err := openFolder(s.root, path.Clean(dir))
	if err != nil {
		if errors.Is(err, fs.ErrPermission) {
			result.unreadable += len(files)
		}
		return
	}
	defer folder.close()
	for _, file := range files {
		r, err := folder.open(file[len(dir):])
		if err != nil {
			if errors.Is(err, fs.ErrPermission) {
				result.unreadable++
			}
			continue
		}
		found := findings{path: file}
		if err := s.scanFile(r, &found); err != nil {
			result.unreadable++
		}
		r.Close()
		if found.matches > 0 {
			result.files = append(result.files, found)
		}
	}
}

func (s *scanner) scanFile(r io.Reader, found *findings) error {
	held, atEnd, err := fill(r, s.buf[:scanBuffer])
	c, isText := sniff(s.buf[:held])
	if err != nil || !isText {
		return err
	}
	if c != plainUTF8 {
		start := bytes.NewReader(bytes.Clone(s.buf[len(c.mark()):held]))
		r = c.stream(io.MultiReader(start, r))
		held = 0
		atEnd = false
	}
	line := 1
	for !atEnd {
		end := s.chunkEnd(held)
		s.scanChunk(s.buf[:end], line, found)
		line += bytes.Count(s.buf[:end], []byte{'\n'})
		held = copy(s.buf, s.buf[end:held])
		var n int
		if n, atEnd, err = fill(contextReader{s.ctx, r}, s.buf[held:]); err != nil {
			return err
		}
		held += n
	}
	s.scanChunk(s.buf[:held], line, found)
	return nil
}

// fill reads until buf is full or r ends.
func fill(r io.Reader, buf []byte) (n int, atEnd bool, err error) {
	for n < len(buf) && err == nil {
		var more int
		more, err = r.Read(buf[n:])
		n += more
	}
	if errors.Is(err, io.EOF) {
		return n, true, nil
	}
	return n, false, err
}

// chunkEnd returns how many of the held bytes can be searched now. It grows the buffer when one line fills it.
func (s *scanner) chunkEnd(held int) int {
	if i := bytes.LastIndexByte(s.buf[:held], '\n'); i >= 0 || held < len(s.buf) {
		return i + 1
	}
	if len(s.buf) < maxScannedLine {
		s.buf = append(make([]byte, 0, 4*len(s.buf)), s.buf...)[:4*len(s.buf)]
		return 0
	}
	// A break between words is the least likely to split a match or a secret.
	if i := bytes.LastIndexAny(s.buf, " \t\"',;"); i >= held/2 {
		return i + 1
	}
	return held
}

// scanChunk searches whole lines, the first of which has the given number.
func (s *scanner) scanChunk(chunk []byte, line int, found *findings) {
	if s.finder.beyondASCII && looksLatin1(chunk) {
		chunk = []byte(latin1.toText(chunk))
	}
	counted := 0
	for hit := range s.finder.matchingLines(chunk) {
		found.matches++
		if s.room <= 0 {
			continue
		}
		line += bytes.Count(chunk[counted:hit.start], []byte{'\n'})
		counted = hit.start
		row := showName(found.path) + ":" + strconv.Itoa(line) + ":" + s.show(chunk[hit.start:hit.end]) + "\n"
		found.rows = append(found.rows, row)
		s.room -= len(row)
	}
}

// show masks a matching line and, if it is long, keeps the part around the match.
func (s *scanner) show(line []byte) string {
	text := s.mask(displayLine(line))
	if len(text) <= hitWidth {
		return text
	}
	return excerpt(text, s.finder.position(text), hitWidth)
}
