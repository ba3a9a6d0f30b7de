package rust

import (
	"encoding/json"
	"io"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// nextestNoTests is how nextest exits when it finds no test.
const nextestNoTests = 4

// nextestLine matches "TRY 2 PASS [ 0.1s] (3/9) package::target module::test". The attempt and the count are optional.
var nextestLine = runner.Pattern(`^ *(?:TRY \d+ )?([A-Z][A-Z0-9 +/-]*?) \[[ \d.s>]*\] (?:\([^)]*\) )?(\S+) +(\S.*)$`)

func recogniseNextest(program string, args []string) (int, bool) {
	name, at := cargoSubcommand(program, args)
	return at + 2, name == "nextest" && at+1 < len(args) && runner.OneOf(args[at+1], "run", "r")
}

// nextestReader reads one run of "cargo nextest run": Cargo's JSON, then a line for each attempt at a test.
// Its JUnit report would not do, as that leaves out the ignored tests and can only be asked for in the project's settings.
type nextestReader struct {
	cargo *cargoReader
	// units maps nextest's names of test programs to their source files.
	units map[string]string
	order []*nextestCase
	cases map[[2]string]*nextestCase
	// last is the test whose output follows.
	last *nextestCase
}

type nextestCase struct {
	unit, name string
	status     runner.Status
	output     runner.Tail
}

// readNextest reads a log whose first line is the folder that the command ran in.
func readNextest(r *runner.Results, in io.Reader) {
	r.ByTest = true
	n := &nextestReader{cargo: newCargoReader(r), units: map[string]string{}, cases: map[[2]string]*nextestCase{}}
	runner.EachLine(in, n.read)
	namer := r.Namer()
	for _, c := range n.order {
		t := runner.Test{Name: c.name, Status: c.status, Output: c.output.String()}
		n.cargo.placeTest(&t, c.unit)
		t.Name = namer.Name(t.Unit, t.Name)
		r.Add(t)
	}
}

func (n *nextestReader) read(line string) {
	m := nextestLine().FindStringSubmatch(line)
	// Nextest passes Cargo's messages on while Cargo still prints, so one may follow a piece of another line.
	message := strings.Index(line, `{"reason":"`)
	switch {
	case n.cargo.workDir == "":
		n.cargo.read(line)
	case message == 0, message > 0 && n.last == nil:
		n.cargo.readMessage(line[message:])
		n.noteProgram(line[message:])
	case m != nil && n.units[m[2]] != "":
		n.setOutcome(n.units[m[2]], m[3], m[1])
	case strings.HasPrefix(strings.TrimSpace(line), "Summary ["):
		n.last = nil
	case n.last != nil && n.last.status == runner.Failed:
		n.last.output.AddLine(strings.TrimPrefix(line, "    "))
	}
}

// noteProgram works out what nextest will call a test program that Cargo has built.
func (n *nextestReader) noteProgram(line string) {
	var m struct {
		cargoMessage
		Manifest string `json:"manifest_path"`
	}
	if json.Unmarshal([]byte(line), &m) != nil || m.Executable == "" || len(m.Target.Kind) == 0 {
		return
	}
	var manifest struct{ Package struct{ Name string } }
	_ = toml.Unmarshal([]byte(runner.ReadText(n.cargo.Tree, n.cargo.FromTop(n.cargo.workDir, m.Manifest))), &manifest) // Cargo has read it
	id := manifest.Package.Name
	switch kind := m.Target.Kind[0]; {
	case m.Target.isLibrary():
	case kind == "test":
		id += "::" + m.Target.Name
	default:
		id += "::" + kind + "/" + m.Target.Name
	}
	n.units[id] = n.cargo.FromTop(n.cargo.workDir, m.Target.Source)
}

// setOutcome gives a test the outcome of its last attempt.
func (n *nextestReader) setOutcome(unit, name, outcome string) {
	status := runner.Failed
	switch {
	case runner.OneOf(outcome, "START", "SLOW", "SLW", "RETRY", "DELAY", "TERMINATING", "TRMNTG") || strings.Contains(outcome, "/") || len(n.order) > runner.MaxEntries:
		return
	case runner.OneOf(outcome, "PASS", "LEAK", "FLAKY", "TIMEOUT-PASS"):
		status = runner.Passed
	case outcome == "SKIP":
		status = runner.Skipped
	}
	key := [2]string{unit, name}
	if n.cases[key] == nil {
		n.cases[key] = &nextestCase{unit: unit, name: name}
		n.order = append(n.order, n.cases[key])
	}
	n.last = n.cases[key]
	n.last.status = status
	n.last.output = runner.Tail{}
}
