package tomldoc

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
)

// Severity says how much a finding matters.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Note    Severity = "note"
)

// Finding is one remark about a document.
type Finding struct {
	Place
	Severity Severity
	// Code names the kind of finding and is stable, so scripts may match it.
	Code    string
	Message string
	Fix     string
}

// String is the finding on one line, without its severity and code.
func (f Finding) String() string {
	parts := []string{f.Position(), f.Path, f.Message}
	text := strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), ": ")
	if f.Fix != "" {
		text += "; " + f.Fix
	}
	return text
}

// Position is "file:line", or as much of that as is known.
func (p Place) Position() string { return event.Place(p.File, p.Line) }

// Report collects findings. The zero value is ready to use.
type Report struct {
	findings []Finding
}

// Error records something that makes the document unusable.
func (r *Report) Error(at Place, code, message, fix string) {
	r.findings = append(r.findings, Finding{at, Error, code, message, fix})
}

// Warn records something that is probably not what the author meant.
func (r *Report) Warn(at Place, code, message, fix string) {
	r.findings = append(r.findings, Finding{at, Warning, code, message, fix})
}

// Findings returns each finding once, by file and line.
func (r *Report) Findings() []Finding {
	sorted := slices.Clone(r.findings)
	slices.SortStableFunc(sorted, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return slices.Compact(sorted)
}
