package blueprint

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config/tomldoc"
)

// Point is a question about a stage's final text, whose answer decides whether the run goes on.
type Point struct {
	Name   string             `json:"name"`
	Prompt string             `json:"prompt"`
	Kind   event.QuestionKind `json:"kind"`
	// Required points take no empty answer.
	Required bool `json:"required,omitempty"`
	// Options include each one that the next three name.
	Options []string `json:"options,omitempty"`
	// Directives gives the instruction with which an option sends the stage back to work.
	Directives map[string]string `json:"directives,omitempty"`
	Abort      []string          `json:"abort_options,omitempty"`
	Edit       []string          `json:"edit_options,omitempty"`
	// Region, if set, is replaced by the text.
	Region string `json:"document_region,omitempty"`
	// Insists is set when the point waits for a person even if none is there.
	Insists bool `json:"insists,omitempty"`
}

// MatchOption returns the option that an answer spells or numbers, or is empty.
func MatchOption(answer string, options []string) string {
	if option := speltOption(answer, options); option != "" {
		return option
	}
	if n, err := strconv.Atoi(strings.TrimSpace(answer)); err == nil && 1 <= n && n <= len(options) {
		return options[n-1]
	}
	return ""
}

func speltOption(text string, options []string) string {
	text = foldOption(text)
	if i := slices.IndexFunc(options, func(option string) bool { return foldOption(option) == text }); i >= 0 {
		return options[i]
	}
	return ""
}

// foldOption evens out letter case, the kind of dash and runs of spaces.
func foldOption(text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Dash, r) {
			return '-'
		}
		return unicode.ToLower(r)
	}, text)
	return strings.Join(strings.Fields(strings.ReplaceAll(text, "--", "-")), " ")
}

func (d *decoder) readPoints(s *Stage, t *tomldoc.Fields, mode string) {
	v := t.Get("interaction_points")
	modeValue := t.Get("mode")
	var points []*Point
	for i, item := range d.List(v) {
		points = append(points, d.point(item, i+1))
	}
	switch {
	case mode == "interactive_points":
		s.Points = points
		d.require(modeValue, len(points) > 0, "missing-key", "the stage has no interaction point", "add a table [[stages.NAME.interaction_points]]")
		d.require(modeValue, !s.Fresh, "conflict", "a fresh stage cannot have interaction points", "move them to the stage that follows")
	case len(points) > 0:
		d.Error(v.Place, "conflict", "nobody would be asked in a stage of this mode", `set mode = "interactive_points"`)
	}
}

func (d *decoder) point(v *tomldoc.Value, number int) *Point {
	t := d.Fields(v)
	p := &Point{Name: cmp.Or(d.Text(t.Get("name")), fmt.Sprint("point ", number)), Required: d.Bool(t.Get("required"), true), Kind: event.AskText}
	p.Prompt = cmp.Or(d.Text(t.Get("prompt")), "Go on with this?")
	p.Insists = d.Choice(t.Get("unattended"), "auto_approve", "auto_approve", "ask") == "ask"
	p.Options = d.listOf(t.Get("options"), d.Text)
	switch d.Choice(t.Get("style"), "free_text", "free_text", "multiple_choice", "confirm") {
	case "multiple_choice":
		p.Kind = event.AskChoice
		d.require(v, len(p.Options) > 0, "missing-key", "a multiple choice has no options", `add options = ["Approve", "..."]`)
	case "confirm":
		p.Kind = event.AskConfirm
	}
	option := func(at *tomldoc.Value) string { return d.option(p, at, d.Text(at)) }
	p.Abort = d.listOf(t.Get("abort_options"), option)
	p.Edit = d.listOf(t.Get("edit_options"), option)
	for _, entry := range d.Entries(t.Get("directives")) {
		put(&p.Directives, d.option(p, entry, entry.Key), d.Text(entry))
	}
	region := t.Get("document_region")
	p.Region = d.regionRef(region)
	if p.Region != "" {
		r := d.blueprint.Region(p.Region)
		d.require(region, r == nil || r.Writable(), "bad-region", "tenon keeps the region "+p.Region+" itself", "name a region of its own for the document")
	}
	d.warnUnknown(t)
	return p
}

// option resolves a name to its spelling in the options. Only a multiple choice must have listed it.
func (d *decoder) option(p *Point, at *tomldoc.Value, name string) string {
	if listed := speltOption(name, p.Options); listed != "" || name == "" {
		return listed
	}
	if p.Kind == event.AskChoice {
		d.Error(at.Place, "bad-value", fmt.Sprintf("%q is not among the point's options, so it could never be chosen", name), "add it to options, or mend its spelling")
	} else {
		p.Options = append(p.Options, name)
	}
	return name
}
