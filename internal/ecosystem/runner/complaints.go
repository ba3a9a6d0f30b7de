package runner

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/files/paths"
)

var (
	// "a.go:3:7: text", "a.ts(3,7): text", "a.ts:3:7 - text" and "[ERROR] A.java:[3,7] text".
	placedComplaint = Pattern(`^(?:\[\w+\] |vet: |[ew]: )?((?:[A-Za-z]:|file:)?[^\s:(][^:(]*)(?::\[(\d+)(?:,\d+)?\]|\((\d+),\d+\):|:(\d+)(?::\d+)?(?::| -)?) +(\S.*)$`)
	// ESLint lists "  3:7  error  text" under a line that names the file.
	listedComplaint = Pattern(`^\s+(\d+):\d+\s+((?:error|warning)\s.*)$`)
	// rustc and Ruff put " --> a.rs:3:7" under the text.
	arrowComplaint = Pattern(`^\s*--> (.+?):(\d+):\d+$`)
	innerPosition  = Pattern(`(\.\w+):\d+(?::\d+)?|\b([Ll]ines?) \d+(?:-\d+)?`)
)

// ComplaintReader picks diagnostics out of a compiler's or a linter's output. Each must name a file of the tree.
type ComplaintReader struct {
	Place
	found []Complaint
	seen  map[string]bool
	// namesFile says, of the text before a line's number, whether it names a file of the tree.
	namesFile map[string]bool
	previous  string
	heading   string
}

// NewComplaintReader returns a reader for the output of a run in p.
func NewComplaintReader(p Place) *ComplaintReader {
	return &ComplaintReader{Place: p, seen: map[string]bool{}, namesFile: map[string]bool{}}
}

// Read takes one line of output.
func (c *ComplaintReader) Read(line string) {
	// An old Gradle prints a task's first line straight after the task's name.
	if at := strings.IndexByte(line, '/'); at > 0 && line[0] == ':' {
		line = line[at:]
	}
	if strings.HasPrefix(line, "[WARNING] ") || strings.HasPrefix(line, "[INFO] ") {
		return
	}
	text := strings.TrimSpace(line)
	mayBeListed := text != "" && isDigit(text[0]) && !isDigit(line[0]) && ContainsAny(text, "error", "warning")
	if m := matchIf(strings.HasPrefix(text, "--> "), arrowComplaint(), line); m != nil {
		if !HasAnyPrefix(c.previous, "note", "help") {
			c.add(line, m[1], m[2], c.previous)
		}
	} else if m := matchIf(mayBeListed, listedComplaint(), line); m != nil {
		c.add(c.heading+line, c.heading, m[1], m[2])
	} else if m := matchIf(c.startsWithPlace(line), placedComplaint(), line); m != nil {
		c.add(line, m[1], m[2]+m[3]+m[4], m[5])
	} else if file, ok := CutAnyPrefix(line, "Would reformat: ", "would reformat ", "[warn] "); ok {
		c.add(line, file, "", "is not formatted")
	} else if line != "" && line[0] != ' ' {
		c.heading = line
	}
	c.previous = line
}

// matchIf spares a line the cost of a pattern that it cannot match.
func matchIf(mayMatch bool, pattern *regexp.Regexp, line string) []string {
	if !mayMatch {
		return nil
	}
	return pattern.FindStringSubmatch(line)
}

// startsWithPlace reports whether a line starts with a file of the tree and a number. Each line of a log starts much like
// that, with a time, so the answers are kept.
func (c *ComplaintReader) startsWithPlace(line string) bool {
	const mostKept = 1000
	start := beforeNumber(line)
	if start == "" || len(start) > MaxMessage {
		return false
	}
	names, known := c.namesFile[start]
	if !known {
		m := placedComplaint().FindStringSubmatch(start + ":1: text")
		names = m != nil && c.Existing(c.Dir, m[1]) != ""
		if len(c.namesFile) == mostKept {
			clear(c.namesFile)
		}
		c.namesFile[strings.Clone(start)] = names
	}
	return names
}

// beforeNumber returns what comes before the first ":3", ":[3" or "(3" of a line, or "".
func beforeNumber(line string) string {
	for i := range len(line) - 1 {
		if (line[i] == ':' || line[i] == '(') && (isDigit(line[i+1]) || line[i+1] == '[') {
			return line[:i]
		}
	}
	return ""
}

// add records a diagnostic, unless it was printed before: Maven prints each twice.
func (c *ComplaintReader) add(printed, file, line, text string) {
	printed += "\n" + text
	if len(c.found) >= MaxEntries || len(printed) > 4*MaxMessage || c.seen[printed] {
		return
	}
	file = c.Existing(c.Dir, file)
	if file == "" {
		return
	}
	c.seen[printed] = true
	text = strings.Join(strings.Fields(c.Scrub(text)), " ")
	text = innerPosition().ReplaceAllString(text, "$1$2") // so that the complaint is known again when its lines move
	c.found = append(c.found, Complaint{File: file, Line: Number(line), Text: FirstPart(text, MaxMessage)})
}

// Sorted returns the complaints by file and line.
func (c *ComplaintReader) Sorted() []Complaint {
	slices.SortStableFunc(c.found, func(a, b Complaint) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	return c.found
}

// dropSubmoduleComplaints drops a linter's complaints about other people's code. If it had no others, it has passed.
func (x *Execution) dropSubmoduleComplaints(result *Result) {
	submodules := Submodules(x.Tree)
	before := len(result.Complaints)
	result.Complaints = slices.DeleteFunc(result.Complaints, func(c Complaint) bool {
		return slices.ContainsFunc(submodules, func(dir string) bool { return paths.Within(dir, c.File) })
	})
	// Linters exit 1 when they complain, and with more when they could not finish.
	if before > 0 && len(result.Complaints) == 0 && result.ExitCode == 1 {
		result.ExitCode = 0
	}
}
