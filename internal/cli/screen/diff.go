package screen

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/tenon/tenon/internal/report/prose"
)

// Patch copies a patch to a terminal, in colour if the style allows.
func Patch(w io.Writer, style prose.Style, patch io.Reader) error {
	lines := bufio.NewReader(patch)
	for {
		line, err := lines.ReadString('\n')
		if line == "" {
			if err == io.EOF {
				return nil
			}
			return err
		}
		line = strings.TrimSuffix(prose.Plain(line), "\n")
		switch {
		case strings.HasPrefix(line, "diff "), strings.HasPrefix(line, "+++ "), strings.HasPrefix(line, "--- "):
			line = style.Bold(line)
		case strings.HasPrefix(line, "@@"):
			line = style.Dim(line)
		case strings.HasPrefix(line, "+"):
			line = style.Good(line)
		case strings.HasPrefix(line, "-"):
			line = style.Bad(line)
		}
		if _, err := fmt.Fprintln(w, line); err != nil {
			return err
		}
	}
}
