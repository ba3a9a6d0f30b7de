// Package report writes the outcome of `tenon verify` for people and for CI systems.
// Names, messages and output come from the code being judged, so every format keeps them as inert text.
package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config/tomldoc"
	"github.com/tenon/tenon/internal/report/prose"
)

// Report is a proof with what a reader needs to act on it.
type Report struct {
	Proof *event.Proof
	// Base names what the change was compared with.
	Base string
	// Files is how many differ from the base.
	Files   int
	Require event.Verdict
	// SandboxGaps say what the sandbox could not enforce.
	SandboxGaps []string
	// Version is tenon's.
	Version string
}

// Passes reports whether the change gets through. An unverified one never does.
func (r Report) Passes() bool {
	return r.Proof.Standing() != event.Unverified && r.Proof.Meets(r.Require)
}

// Format is a way to write a report.
type Format string

// The formats.
const (
	Text     Format = "text"
	JSON     Format = "json"
	Markdown Format = "markdown"
	JUnit    Format = "junit"
	SARIF    Format = "sarif"
)

// Formats lists their names.
func Formats() []string {
	return []string{string(Text), string(JSON), string(Markdown), string(JUnit), string(SARIF)}
}

// ParseFormat reads a format's name.
func ParseFormat(name string) (Format, error) {
	format, ok := tomldoc.Match(name, Formats())
	if !ok {
		return "", fmt.Errorf("%q is not a format; %s", name, tomldoc.Advice(name, Formats()))
	}
	return Format(format), nil
}

// FormatOf returns the format that a file's name implies, or "".
func FormatOf(path string) Format {
	path = strings.ToLower(path)
	if strings.HasSuffix(path, ".sarif.json") {
		return SARIF
	}
	return map[string]Format{".txt": Text, ".json": JSON, ".md": Markdown, ".xml": JUnit, ".sarif": SARIF}[filepath.Ext(path)]
}

// Render writes the report. Only Text has a use for the style.
func (r Report) Render(format Format, style prose.Style) ([]byte, error) {
	switch format {
	case JSON:
		return encodeJSON(r.Proof)
	case SARIF:
		return encodeJSON(r.sarif())
	case JUnit:
		return r.junit()
	case Markdown:
		return []byte(Defuse(r.markdown())), nil
	}
	return []byte(Defuse(r.text(style))), nil
}

// encodeJSON writes indented JSON. It escapes the second of two number signs, which hides a CI
// command such as ##[error] from a log and changes no value.
func encodeJSON(v any) ([]byte, error) {
	var out bytes.Buffer
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	err := enc.Encode(v)
	return bytes.ReplaceAll(out.Bytes(), []byte("##"), []byte(`#\u0023`)), err
}

// Defuse breaks up what a CI system that reads the log would obey: "::name::" at the start of a line, and "##name[" anywhere.
func Defuse(text string) string {
	var out strings.Builder
	marks := strings.NewReplacer("##[", `##\[`, "##vso[", `##vso\[`, "##teamcity[", `##teamcity\[`)
	for line := range strings.Lines(text) {
		if strings.HasPrefix(strings.TrimSpace(line), "::") {
			line = strings.Replace(line, "::", `\::`, 1)
		}
		out.WriteString(marks.Replace(line))
	}
	return out.String()
}

// step is something to do next, with the flags of `tenon verify` that do it, if any.
type step struct{ advice, flags string }

// nextSteps lists what makes sense now. The first is the step to take, and there always is one.
func (r Report) nextSteps() []step {
	if steps := append(r.mendingSteps(), r.strengthSteps()...); len(steps) > 0 {
		return steps
	}
	switch {
	case r.Proof.Standing() == event.Clean:
		return []step{{advice: "Read the change, or add a test that fails without it."}}
	case r.Proof.Verdict != event.Proven:
		return []step{{advice: "Read what was accepted, then commit or merge the change."}}
	}
	return []step{{advice: "Commit or merge the change."}}
}

func (r Report) mendingSteps() []step {
	var steps []step
	var open []string
	blocking := r.Proof.Blocking()
	for _, f := range blocking {
		if f.Kind.Suspect() {
			open = append(open, prose.Line(f.ID, 40))
		}
	}
	if len(open) < len(blocking) {
		steps = append(steps, step{advice: "Mend what fails, and verify again."})
	}
	if slices.ContainsFunc(blocking, func(f event.Finding) bool { return f.Kind == event.TimedOut }) {
		steps = append(steps, step{"If the check is only slow, give it longer with:", "--check-timeout TIME"})
	}
	cures := prose.CureFlags(r.Proof)
	if cures != "" {
		steps = append(steps, step{"Let the tests have what they need, if you trust them with it, by adding:", cures})
	}
	switch {
	case len(open) > 0:
		steps = append(steps, step{"Mend each suspect finding, or accept those that are meant by adding:", "--accept " + strings.Join(open, ",")})
	case cures != "":
		// The step above is the next one.
	case r.Proof.Verdict == event.Unverified && len(r.Proof.Checks) == 0:
		steps = append(steps, step{"Name the command that runs the tests, as check in tenon.toml or with:", `--check "COMMAND"`})
	case r.Proof.Unchecked():
		steps = append(steps, step{"Install what the checks need, or name another command with:", `--check "COMMAND"`})
	case len(blocking) == 0 && !r.Passes() && r.Proof.Standing() == event.Clean:
		steps = append(steps, step{advice: r.requirement() + " Add a test that fails without this change."})
	}
	return steps
}

func (r Report) requirement() string {
	if r.Require == event.Partial {
		return "A change that is at least partly proven is required."
	}
	return "A proven change is required."
}

func (r Report) strengthSteps() (steps []step) {
	var untested []string
	for _, f := range r.Proof.Findings {
		if f.LeavesUntested() {
			untested = append(untested, prose.Line(f.ID, 40))
		}
	}
	if slices.ContainsFunc(r.Proof.Findings, func(f event.Finding) bool { return f.Kind == event.Hollow }) {
		steps = append(steps, step{advice: "Make each hollow test check what the code returns or does."})
	}
	if len(untested) > 0 {
		steps = append(steps, step{"Test each untested function, or accept those that need no test by adding:", "--accept " + strings.Join(untested, ",")})
	}
	if s := r.Proof.Strength; s != nil && s.OutOfTime {
		steps = append(steps, step{"To have every changed function judged, allow more time with:", "--strength-time TIME"})
	}
	return steps
}

func (r Report) changeSummary() string {
	return fmt.Sprintf("%s changed since %s", prose.Count(r.Files, "file"), prose.Line(r.Base, 200))
}

// notes lists what limits the proof.
func (r Report) notes() []string {
	notes := slices.Clone(r.Proof.Notes)
	if r.Proof.Sandbox == "off" {
		return append(notes, "The sandbox was off: the checks ran unconfined.")
	}
	for _, gap := range r.SandboxGaps {
		notes = append(notes, "Sandbox ("+r.Proof.Sandbox+"): "+gap)
	}
	return notes
}

func describeCheck(c event.CheckReport) string {
	about := []string{c.Origin}
	if c.Dir != "" && c.Dir != "." {
		about = append(about, "in "+c.Dir)
	}
	if c.NotCompared != "" {
		about = append(about, "not compared")
	} else if c.Kind == "test" && !c.ByTest {
		about = append(about, "judged by exit code alone")
	}
	return fmt.Sprintf("%s  (%s)", prose.Line(c.Command, 200), prose.Line(strings.Join(about, ", "), 200))
}

// firstOf keeps the start of a long list, and says how many more there are.
func firstOf(items []string, most int) []string {
	if len(items) <= most+1 {
		return items
	}
	return append(slices.Clone(items[:most]), fmt.Sprintf("and %d more", len(items)-most))
}
