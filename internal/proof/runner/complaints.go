package runner

import (
	"cmp"
	"slices"
	"strings"
)

var (
	// "a.go:3:7: text", "a.ts(3,7): text", "a.ts:3:7 - text" and "[ERROR] A.java:[3,7] text".
	placedComplaint = pattern(`^(?:\[\w+\] |vet: |[ew]: )?((?:[A-Za-z]:|file:)?[^\s:(][^:(]*)(?::\[(\d+)(?:,\d+)?\]|\((\d+),\d+\):|:(\d+)(?::\d+)?(?::| -)?) +(\S.*)$`)
	// ESLint lists "  3:7  error  text" under a line that names the file.
	listedComplaint = pattern(`^\s+(\d+):\d+\s+((?:error|warning)\s.*)$`)
	// rustc and Ruff put " --> a.rs:3:7" under the text.
	arrowComplaint = pattern(`^\s*--> (.+?):(\d+):\d+$`)
	innerPosition  = pattern(`(\.\w+):\d+(?::\d+)?|\b([Ll]ines?) \d+(?:-\d+)?`)
)

// complaintReader picks diagnostics out of a compiler's or a linter's output. Each must name a file of the tree.
type complaintReader struct {
	place
	found    []Complaint
	seen     map[string]bool
	previous string
	heading  string
}

func newComplaintReader(p place) *complaintReader {
	return &complaintReader{place: p, seen: map[string]bool{}}
}

func (c *complaintReader) read(line string) {
	// An old Gradle prints a task's first line straight after the task's name.
	if at := strings.IndexByte(line, '/'); at > 0 && line[0] == ':' {
		line = line[at:]
	}
	if strings.HasPrefix(line, "[WARNING] ") || strings.HasPrefix(line, "[INFO] ") {
		return
	}
	if m := arrowComplaint().FindStringSubmatch(line); m != nil {
		if !hasAnyPrefix(c.previous, "note", "help") {
			c.add(line, m[1], m[2], c.previous)
		}
	} else if m := listedComplaint().FindStringSubmatch(line); m != nil {
		c.add(c.heading+line, c.heading, m[1], m[2])
	} else if m := placedComplaint().FindStringSubmatch(line); m != nil {
		c.add(line, m[1], m[2]+m[3]+m[4], m[5])
	} else if file, ok := cutAnyPrefix(line, "Would reformat: ", "would reformat ", "[warn] "); ok {
		c.add(line, file, "", "is not formatted")
	} else if line != "" && line[0] != ' ' {
		c.heading = line
	}
	c.previous = line
}

// add skips a diagnostic that was printed before, as Maven prints each twice.
func (c *complaintReader) add(printed, file, line, text string) {
	printed += "\n" + text
	if len(c.found) >= maxEntries || len(printed) > 4*maxMessage || c.seen[printed] {
		return
	}
	if file = c.existing(c.dir, file); file == "" {
		return
	}
	c.seen[printed] = true
	text = innerPosition().ReplaceAllString(strings.Join(strings.Fields(c.scrub(text)), " "), "$1$2")
	c.found = append(c.found, Complaint{File: file, Line: number(line), Text: firstPart(text, maxMessage)})
}

func (c *complaintReader) sorted() []Complaint {
	slices.SortStableFunc(c.found, func(a, b Complaint) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	return c.found
}

func cutAnyPrefix(text string, prefixes ...string) (string, bool) {
	for _, prefix := range prefixes {
		if rest, ok := strings.CutPrefix(text, prefix); ok {
			return rest, true
		}
	}
	return text, false
}
