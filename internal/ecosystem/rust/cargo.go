package rust

import (
	"cmp"
	"encoding/json"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/files/paths"
)

// docPrefix begins the name of a doctest. Its unit is the library that it documents.
const docPrefix = "doc "

var (
	cargoRunning = runner.Pattern("^\\s+Running (?:.*\\((.+)\\)|`(?:\\S+=\\S* )*(\\S+).*`)$")
	cargoOutcome = runner.Pattern(`^test (.+?)(?: - should panic| - compile fail| - compile)? \.\.\. ?(.*)$`)
	cargoDocName = runner.Pattern(`^(.+?) - (.*?) ?\(line (\d+)\)$`)
)

// cargoTarget is a library, a program, a test file or an example.
type cargoTarget struct {
	Name          string
	Kind          []string
	Source        string   `json:"src_path"`
	Features      []string `json:"required-features"`
	Test, Doctest bool
}

func (t cargoTarget) isLibrary() bool {
	return slices.ContainsFunc(t.Kind, func(kind string) bool { return strings.HasSuffix(kind, "lib") || kind == "proc-macro" })
}

// cargoMessage is a line of --message-format=json.
type cargoMessage struct {
	Reason, Executable string
	Target             cargoTarget
	Message            struct{ Level, Rendered string }
}

// cargoReader reads one run of "cargo test": Cargo's JSON, then each test program's text.
type cargoReader struct {
	*runner.Results
	workDir string
	// programs and libraries map the names that Cargo announces to units.
	programs, libraries map[string]string
	current             *cargoSuite
}

// cargoSuite is the run of one test program.
type cargoSuite struct {
	unit          string
	tests         []runner.Test
	messages      map[string]*runner.Tail
	message       *runner.Tail
	output        runner.Tail
	began, ended  bool
	exitedBadly   bool
	awaitsOutcome bool
}

func newCargoReader(r *runner.Results) *cargoReader {
	return &cargoReader{Results: r, programs: map[string]string{}, libraries: map[string]string{}}
}

// readCargo reads a log whose first line is the folder that the command ran in.
func readCargo(r *runner.Results, in io.Reader) {
	r.ByTest = true
	c := newCargoReader(r)
	runner.EachLine(in, c.read)
	c.begin("")
}

func (c *cargoReader) read(line string) {
	if c.workDir == "" {
		c.workDir = cmp.Or(c.FromTop(c.Dir, line), c.Dir)
	} else if strings.HasPrefix(line, `{"reason":`) {
		c.readMessage(line)
	} else if name, ok := strings.CutPrefix(line, "   Doc-tests "); ok {
		c.begin(cmp.Or(c.libraries[strings.ReplaceAll(name, "-", "_")], c.workDir))
	} else if m := cargoRunning().FindStringSubmatch(line); m != nil && c.programs[baseName(m[1]+m[2])] != "" {
		c.begin(c.programs[baseName(m[1]+m[2])])
	} else if c.current != nil {
		c.current.read(line)
	}
}

func baseName(file string) string { return path.Base(filepath.ToSlash(file)) }

func (c *cargoReader) readMessage(line string) {
	var m cargoMessage
	if json.Unmarshal([]byte(line), &m) != nil {
		return
	}
	unit := c.FromTop(c.workDir, m.Target.Source)
	switch {
	case m.Reason == "compiler-message" && m.Message.Level == "error":
		c.Log.Add(m.Message.Rendered)
		c.AddBroken(runner.Breakage{Unit: unit, Output: runner.FirstPart(m.Message.Rendered, runner.MaxMessage)})
	case m.Reason == "compiler-artifact" && unit != "":
		if m.Executable != "" {
			c.programs[baseName(m.Executable)] = unit
		}
		if m.Target.isLibrary() {
			c.libraries[strings.ReplaceAll(m.Target.Name, "-", "_")] = unit
		}
	}
}

func (s *cargoSuite) read(line string) {
	s.output.AddLine(line)
	m := cargoOutcome().FindStringSubmatch(line)
	switch {
	case strings.HasPrefix(line, "test result: "):
		s.ended = true
		s.message = nil
	case strings.HasPrefix(line, "error: test failed"), strings.HasPrefix(line, "error: doctest failed"):
		s.exitedBadly = true
	case strings.HasPrefix(line, "---- ") && strings.HasSuffix(line, " stdout ----"):
		s.message = &runner.Tail{}
		s.messages[strings.TrimSuffix(line[len("---- "):], " stdout ----")] = s.message
	case s.message != nil && line == "failures:":
		s.message = &runner.Tail{}
	case s.message != nil:
		s.message.AddLine(line)
	case strings.HasPrefix(line, "running ") && strings.Contains(line, " test"):
		s.began = true
		s.ended = false
	case m != nil && len(s.tests) <= runner.MaxEntries:
		s.tests = append(s.tests, runner.Test{Name: m[1], Status: runner.Failed, Output: runner.NeverEnded})
		s.setOutcome(m[2])
	case s.awaitsOutcome:
		s.setOutcome(line)
	}
}

// setOutcome gives the last test its outcome, which comes on a later line if a child process printed in between.
func (s *cargoSuite) setOutcome(text string) {
	t := &s.tests[len(s.tests)-1]
	s.awaitsOutcome = false
	switch {
	case strings.HasPrefix(text, "ignored"):
		t.Status = runner.Skipped
		t.Output = strings.TrimLeft(text[len("ignored"):], ", ")
	case strings.HasSuffix(text, "FAILED"):
		t.Output = ""
	case strings.HasSuffix(text, "ok"):
		t.Status = runner.Passed
	default:
		s.awaitsOutcome = true
	}
}

// begin finishes the current suite and starts the next.
func (c *cargoReader) begin(unit string) {
	s := c.current
	c.current = &cargoSuite{unit: unit, messages: map[string]*runner.Tail{}}
	if s == nil {
		return
	}
	explained := false
	for i := range s.tests {
		t := &s.tests[i]
		if message := s.messages[t.Name]; message != nil {
			t.Output = message.String()
		}
		explained = explained || t.Status == runner.Failed
		c.placeTest(t, s.unit)
	}
	// Doctests of one item differ only by their lines, so they are numbered in that order.
	slices.SortStableFunc(s.tests, func(a, b runner.Test) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	namer := c.Namer()
	for _, t := range s.tests {
		t.Name = namer.Name(t.Unit, t.Name)
		c.Add(t)
	}
	if !explained && (s.exitedBadly || s.began && !s.ended) {
		c.AddBroken(runner.Breakage{Unit: s.unit, Output: s.output.String() + "\nthe test program did not come to a good end"})
	}
}

// placeTest finds a test's file: a doctest names it, and another test's modules lead to it.
func (c *cargoReader) placeTest(t *runner.Test, unit string) {
	t.Unit = unit
	t.File = unit
	if m := cargoDocName().FindStringSubmatch(t.Name); m != nil {
		t.Name, t.Line = docPrefix+cmp.Or(m[2], baseName(m[1])), runner.Number(m[3])
		for _, dir := range slices.Backward(runner.Upwards(path.Dir(unit))) {
			if file := c.FromTop(dir, m[1]); runner.IsFile(c.Tree, file) && paths.Within(path.Dir(unit), file) {
				t.File = file
			}
		}
		return
	}
	dir := path.Dir(unit)
	modules := strings.Split(t.Name, "::")
	for _, module := range modules[:len(modules)-1] {
		dir = path.Join(dir, module)
		for _, file := range []string{dir + ".rs", dir + "/mod.rs"} {
			if runner.IsFile(c.Tree, file) {
				t.File = file
			}
		}
	}
}
