package toolbox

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

	"github.com/tenon/tenon/internal/files/textfile/bom"
	"github.com/tenon/tenon/internal/tool"
	"github.com/tenon/tenon/internal/tool/document"
	"github.com/tenon/tenon/internal/tool/show"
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
	ctx  context.Context
	root *os.Root
	// nameOf gives the path by which the model knows a file of the root's.
	nameOf func(string) string
	finder finder
	mask   func(string) string
	buf    []byte
	// remaining is how many more bytes of rows are worth keeping. After that, matches are only counted.
	remaining int
}

func newScanner(ctx context.Context, scope place, m *matcher) *scanner {
	return &scanner{ctx: ctx, root: scope.root, nameOf: scope.nameOf, finder: finder{matcher: m}, mask: scope.box.opts.Mask, buf: make([]byte, scanBuffer)}
}

func (s *scanner) scanBatch(files []string) tool.Matches {
	var result tool.Matches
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
func (s *scanner) scanFolder(dir string, files []string, result *tool.Matches) {
	folder, err := openFolder(s.root, path.Clean(dir))
	if err != nil {
		if errors.Is(err, fs.ErrPermission) {
			result.Unreadable += len(files)
		}
		return
	}
	defer folder.close()
	for _, file := range files {
		r, err := folder.open(file[len(dir):])
		if err != nil {
			if errors.Is(err, fs.ErrPermission) {
				result.Unreadable++
			}
			continue
		}
		found := tool.FileMatches{Path: s.nameOf(file)}
		if err := s.scanFile(r, &found); err != nil {
			result.Unreadable++
		}
		r.Close()
		if found.Count > 0 {
			result.Files = append(result.Files, found)
		}
	}
}

func (s *scanner) scanFile(r io.Reader, found *tool.FileMatches) error {
	filled, atEnd, err := fill(r, s.buf[:scanBuffer])
	if err != nil || !document.IsText(s.buf[:filled]) {
		return err
	}
	if bom.Of(s.buf[:filled]) != "" {
		start := bytes.NewReader(bytes.Clone(s.buf[:filled]))
		r = bom.NewReader(io.MultiReader(start, r))
		filled = 0
		atEnd = false
	}
	line := 1
	for !atEnd {
		end := s.chunkEnd(filled)
		s.scanChunk(s.buf[:end], line, found)
		line += bytes.Count(s.buf[:end], []byte{'\n'})
		filled = copy(s.buf, s.buf[end:filled])
		var n int
		n, atEnd, err = fill(contextReader{s.ctx, r}, s.buf[filled:])
		if err != nil {
			return err
		}
		filled += n
	}
	s.scanChunk(s.buf[:filled], line, found)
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

// chunkEnd returns how many of the filled bytes can be searched now. It grows the buffer when one line fills it.
func (s *scanner) chunkEnd(filled int) int {
	if i := bytes.LastIndexByte(s.buf[:filled], '\n'); i >= 0 || filled < len(s.buf) {
		return i + 1
	}
	if len(s.buf) < maxScannedLine {
		s.buf = append(make([]byte, 0, 4*len(s.buf)), s.buf...)[:4*len(s.buf)]
		return 0
	}
	// A break between words is the least likely to split a match or a secret.
	if i := bytes.LastIndexAny(s.buf, " \t\"',;"); i >= filled/2 {
		return i + 1
	}
	return filled
}

// scanChunk searches whole lines, the first of which has the given number.
func (s *scanner) scanChunk(chunk []byte, line int, found *tool.FileMatches) {
	counted := 0
	for hit := range s.finder.matchingLines(chunk) {
		found.Count++
		if s.remaining <= 0 {
			continue
		}
		line += bytes.Count(chunk[counted:hit.start], []byte{'\n'})
		counted = hit.start
		row := show.Name(found.Path) + ":" + strconv.Itoa(line) + ":" + s.format(chunk[hit.start:hit.end]) + "\n"
		found.Rows = append(found.Rows, row)
		found.Lines = append(found.Lines, line)
		s.remaining -= len(row)
	}
}

// format masks a matching line and, if it is long, keeps the part around the match.
func (s *scanner) format(line []byte) string {
	text := s.mask(show.ValidUTF8(string(line)))
	if len(text) <= hitWidth {
		return text
	}
	return show.Excerpt(text, s.finder.position(text), hitWidth)
}
