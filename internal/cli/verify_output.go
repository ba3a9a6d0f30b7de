package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/tenon/tenon/internal/report"
)

// reportOutput is one copy of the report. An empty path is standard output.
type reportOutput struct {
	format report.Format
	path   string
}

// reportOutputs checks where the reports go before any test runs, since a suite may take an hour.
func (a *app) reportOutputs(v verifyFlags) ([]reportOutput, error) {
	printed, err := a.printedFormat(v.format)
	if err != nil {
		return nil, err
	}
	var outputs []reportOutput
	for _, text := range v.outputs {
		output, err := parseOutput(text)
		if err != nil {
			return nil, fmt.Errorf("--output: %w", err)
		}
		outputs = append(outputs, output)
	}
	return append(outputs, reportOutput{format: printed}), nil
}

func (a *app) printedFormat(name string) (report.Format, error) {
	switch {
	case name == "" && a.json:
		return report.JSON, nil
	case name == "":
		return report.Text, nil
	}
	format, err := report.ParseFormat(name)
	switch {
	case err != nil:
		return "", fmt.Errorf("--format: %w", err)
	case a.json && format != report.JSON:
		return "", fmt.Errorf("--json and --format %[1]s both choose what is printed; to have both, write one to a file with --output %[1]s=FILE", format)
	}
	return format, nil
}

func parseOutput(text string) (reportOutput, error) {
	output := reportOutput{report.FormatOf(text), text}
	if name, path, ok := strings.Cut(text, "="); ok && !strings.ContainsAny(name, `/\.`) {
		format, err := report.ParseFormat(name)
		if err != nil {
			return output, err
		}
		output = reportOutput{format, path}
	}
	if output.format == "" || output.path == "" || output.path == "-" {
		return output, fmt.Errorf("%q does not give a format and a file; write FORMAT=FILE, where FORMAT is one of: %s", text, strings.Join(report.Formats(), ", "))
	}
	if info, err := os.Stat(output.path); err == nil && info.IsDir() {
		return output, fmt.Errorf("%s is a folder; name a file in it", output.path)
	}
	return output, checkParentFolder(output.path)
}

// writeReports writes every report that it can.
func (a *app) writeReports(r report.Report, outputs []reportOutput) error {
	var failures []error
	for _, output := range outputs {
		if err := a.writeReport(r, output); err != nil {
			failures = append(failures, fmt.Errorf("the %s report was lost: %w", output.format, err))
		}
	}
	return errors.Join(failures...)
}

func (a *app) writeReport(r report.Report, output reportOutput) error {
	toFile := output.path != ""
	style := a.style(a.stdout)
	if toFile {
		style = false
	}
	data, err := r.Render(output.format, style)
	if err != nil {
		return err
	}
	if toFile {
		return os.WriteFile(output.path, data, 0o666)
	}
	_, err = a.outputFor(output.format).Write(data)
	return err
}

// outputFor returns standard output for a report. Only the one for people is fitted to a terminal.
func (a *app) outputFor(format report.Format) io.Writer {
	if format == report.Text {
		return a.stdout
	}
	return a.verbatim()
}
