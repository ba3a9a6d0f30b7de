package runner

import (
	"cmp"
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
	found    []Complaint
	seen     map[string]bool
	previous string
	heading  string
}

// NewComplaintReader returns a reader for the output of a run in p.
func NewComplaintReader(p Place) *ComplaintReader {
	return &ComplaintReader{Place: p, seen: map[string]bool{}}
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
	if m := arrowComplaint().FindStringSubmatch(line); m != nil {
		if !HasAnyPrefix(c.previous, "note", "help") {
			c.add(line, m[1], m[2], c.previous)
		}
	} else if m := listedComplaint().FindStringSubmatch(line); m != nil {
		c.add(c.heading+line, c.heading, m[1], m[2])
	} else if m := placedComplaint().FindStringSubmatch(line); m != nil {
		c.add(line, m[1], m[2]+m[3]+m[4], m[5])
	} else if file, ok := CutAnyPrefix(line, "Would reformat: ", "would reformat ", "[warn] "); ok {
		c.add(line, file, "", "is not formatted")
	} else if line != "" && line[0] != ' ' {
		c.heading = line
	}
	c.previous = line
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
