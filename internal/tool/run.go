package tool

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/tool/show"
)

// The bounds of a result's size, in bytes.
const (
	MinLimit = 1_000
	MaxLimit = 50_000
)

// footerBytes is kept free in a result for the note that says what was cut.
const footerBytes = 200

// Call is what a tool's Run is given.
type Call struct {
	Workspace
	Args Args
	// Limit is the most bytes of the result. What passes it is cut with no advice, so a tool should page its own text.
	Limit int
}

// Outcome is the result of one call. A model's mistake is an Outcome that says how to do better.
type Outcome struct {
	// Text is valid UTF-8, masked, and within the limit given to Run.
	Text string
	// Failed is also set for a command that exits with a code other than 0.
	Failed bool
	// Path is the cleaned, workspace-relative path that a file tool was given, when it lies inside.
	Path string
	// Digest identifies the content that the model now knows Path to have; see
	// toolbox.Box.Remember. It is empty after an edit of a file that the model has not read.
	Digest string
	// Digests stands in for Path and Digest when several files were read or written.
	Digests map[string]string
	// Output is the answer that the call submitted.
	Output *event.Output
	// Images are the pictures in the result that a model could be shown.
	Images []event.Image
	// Missing is set when the call failed because Path does not exist.
	Missing bool
	// ExitCode is set when a command ran to its end or timed out.
	ExitCode *int
	// Denial is set when the sandbox refused something, and names the setting that allows it. Text contains it too.
	Denial string
}

// Reply is what an MCP server's tool answered, before any limit.
type Reply struct {
	Parts  []Part
	Failed bool
}

// Part is a piece of text or, if it has Data, of something else that Text describes.
type Part struct {
	Text string
	Data []byte
}

// DeniedError is the sandbox's reason for refusing something. A tool that returns one has it set as its Outcome's Denial.
type DeniedError string

func (e DeniedError) Error() string { return string(e) }

// Run performs a call in a workspace. limit is the most bytes of Text, and is kept between MinLimit and MaxLimit.
func Run(ctx context.Context, w Workspace, call event.Call, limit int) Outcome {
	limit = min(max(limit, MinLimit), MaxLimit)
	name := Canonical(call.Name)
	d := Lookup(name)
	if d.Run == nil {
		return Outcome{Text: show.Clip(show.ValidUTF8(w.Mask(name+": there is no such tool here")), limit), Failed: true}
	}
	args, err := parseArgs(d.Params, call)
	note := ignoredNote(d, args.Ignored)
	if err == nil {
		err = notRun(ctx)
	}
	var out Outcome
	if err == nil {
		out, err = d.Run(ctx, Call{Workspace: w, Args: args, Limit: limit - len(note)})
	}
	if err != nil {
		out.Text = name + ": " + err.Error()
		out.Failed = true
		out.Missing = out.Path != "" && errors.Is(err, fs.ErrNotExist)
	}
	if denied, ok := errors.AsType[DeniedError](err); ok {
		out.Denial = string(denied)
	}
	out.Text = show.Clip(show.ValidUTF8(w.Mask(out.Text+note)), limit)
	return out
}

// notRun returns the error for work that is not begun because ctx has ended, or nil if it has not.
func notRun(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return fmt.Errorf("not run: %w", err)
	}
	return nil
}

func ignoredNote(d Definition, ignored []string) string {
	if len(ignored) == 0 {
		return ""
	}
	return fmt.Sprintf("\n[Unknown arguments were ignored: %s. %s takes %s.]", show.Clip(strings.Join(ignored, ", "), 80), d.Name, signature(d.Params))
}
