package blueprint

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tenon/tenon/internal/config/tomldoc"
)

// Severity says how much a finding matters.
type Severity = tomldoc.Severity

// The severities.
const (
	Error   = tomldoc.Error
	Warning = tomldoc.Warning
	Note    = tomldoc.Note
)

// Finding is one remark about a blueprint.
type Finding struct {
	Severity Severity `json:"severity"`
	// Code names the kind of finding and is stable, so scripts may match it.
	Code string `json:"code"`
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Key is the dotted path of the key concerned.
	Key     string `json:"key,omitempty"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
	// Unbuilt marks a warning about a feature that tenon cannot run.
	Unbuilt bool `json:"unbuilt,omitempty"`
}

// String is the finding as "file:line: severity: key: message; fix [code]".
func (f Finding) String() string {
	text := tomldoc.Finding{Place: tomldoc.Place{Path: f.Key}, Message: f.Message, Fix: f.Fix}.String()
	text = fmt.Sprintf("%s: %s [%s]", f.Severity, oneLine(text), f.Code)
	if f.File == "" {
		return text
	}
	return tomldoc.Place{File: f.File, Line: f.Line}.Position() + ": " + text
}

// Findings are in the order of file and line.
type Findings []Finding

// Count returns how many findings have that severity.
func (fs Findings) Count(severity Severity) int {
	n := 0
	for _, f := range fs {
		if f.Severity == severity {
			n++
		}
	}
	return n
}

// RunError lists everything that keeps the blueprint from running: its errors
// and the unbuilt features that it needs. It is nil if there is nothing.
func (fs Findings) RunError() error {
	var lines []string
	for _, f := range fs {
		if f.Severity == Error || f.Unbuilt {
			f.Severity = Error
			lines = append(lines, f.String())
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return errors.New("the blueprint cannot run:\n  " + strings.Join(lines, "\n  "))
}

func findingsOf(report *tomldoc.Report) Findings {
	var out Findings
	for _, f := range report.Findings() {
		out = append(out, Finding{
			Severity: f.Severity, Code: f.Code, File: f.File, Line: f.Line, Key: f.Path,
			Message: f.Message, Fix: f.Fix, Unbuilt: f.Code == unbuiltCode,
		})
	}
	return out
}
