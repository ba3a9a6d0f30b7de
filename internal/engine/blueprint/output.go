package blueprint

import (
	"github.com/tenon/tenon/internal/config/tomldoc"
	"github.com/tenon/tenon/internal/tool"
)

// Output is what a stage is to submit as the run's answer.
type Output struct {
	// Required holds the stage until it has called submit_output.
	Required     bool   `json:"required,omitempty"`
	Format       string `json:"format,omitempty"`
	Instructions string `json:"instructions,omitempty"`
}

func (d *decoder) readOutput(s *Stage, t *tomldoc.Fields, mode string) {
	required := t.Get("require_output")
	table := t.Get("output")
	fields := d.Fields(table)
	s.Output = Output{Required: d.Bool(required, false), Format: d.Text(fields.Get("format")), Instructions: d.Text(fields.Get("instructions"))}
	d.warnUnknown(fields)
	switch {
	case mode == "output":
		s.Output.Required = true
		s.grant(tool.SubmitOutput)
	case s.Output.Required:
		d.requireGrant(required, s, tool.SubmitOutput)
	}
}

func (s *Stage) grant(name string) {
	if !s.Grants(name) {
		s.Tools = append(s.Tools, name)
	}
}
