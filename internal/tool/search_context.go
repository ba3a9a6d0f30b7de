package tool

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tenon/tenon/internal/sandbox/secret"
	"github.com/tenon/tenon/internal/tool/show"
)

const (
	// maxContext is the most lines on each side of a match.
	maxContext = 20
	// contextWidth is how much of such a line is shown.
	contextWidth = 240
)

// addContext puts the lines around each match into its row, as grep -C does, for as many files as the result can hold.
func addContext(ctx context.Context, c Call, files []FileMatches, around int) {
	size := 0
	for i := 0; i < len(files) && size < c.Limit; i++ {
		found := &files[i]
		// The rows of a file that cannot be read again stay as they are.
		_, _ = c.Reading(found.Path, func(file Path) (Outcome, error) {
			f, _, err := file.OpenText(ctx)
			if err != nil {
				return Outcome{}, err
			}
			defer f.Close()
			s := surrounder{lines: newLineReader(f), page: page{mask: c.Mask}, path: show.Name(found.Path)}
			return Outcome{}, s.surround(found, around, i > 0)
		})
		for n, row := range found.Rows {
			// Any one match fits the result.
			found.Rows[n] = show.EndLine(show.Clip(row, c.Limit-3*footerBytes))
			size += len(row)
		}
	}
}

// surrounder reads a file once, from its start, for the lines around its matches.
type surrounder struct {
	lines *lineReader
	// page masks the lines, which it must see in order.
	page page
	path string
}

// surround widens the rows. Lines that do not follow on from those before them come after "--".
func (s *surrounder) surround(found *FileMatches, around int, followsOtherFile bool) error {
	for n, line := range found.Lines {
		first := max(line-around, 1)
		last := line + around
		if n+1 < len(found.Lines) {
			last = min(last, found.Lines[n+1]-1)
		}
		var gap string
		if n == 0 && followsOtherFile || n > 0 && first > s.lines.count+1 {
			gap = "--\n"
		}
		before, err := s.rows(first, line-1)
		if err != nil {
			return err
		}
		after, err := s.rows(line+1, last)
		if err != nil {
			return err
		}
		found.Rows[n] = gap + before + found.Rows[n] + after
	}
	return nil
}

// rows reads on through line last, and returns the lines from first on that it has not passed before, as path-line-text.
func (s *surrounder) rows(first, last int) (string, error) {
	var text strings.Builder
	for s.lines.count < last {
		start, length, err := s.lines.next(contextWidth + 2*show.SecretMargin)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return "", err
		}
		line := string(start)
		if s.lines.count < first && !s.page.inKey && !secret.OpensKey(line) {
			continue
		}
		line = s.page.maskLine(show.ValidUTF8(line))
		if len(start) < length {
			// The end may be half a secret, which the mask cannot know.
			line = show.FirstBytes(line, len(line)-show.SecretMargin)
		}
		if s.lines.count >= first {
			fmt.Fprintf(&text, "%s-%d-%s\n", s.path, s.lines.count, show.Clip(line, contextWidth))
		}
	}
	return text.String(), nil
}
