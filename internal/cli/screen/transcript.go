package screen

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/cli/screen/fit"
	"github.com/tenon/tenon/internal/report/prose"
)

// The most lines that are shown of a model's message, and of a failed command's output.
const (
	messageLines = 12
	outputLines  = 8
)

// Transcript writes a run's events, given in order. A pipe gets the lines of prose.Log. A terminal also gets the lines
// of each edit and the end of a failed command's output, and Markdown without its markup.
type Transcript struct {
	out *Stream
	log prose.Log
	// Content returns a file's text by its side of an event.Change. If it is nil, edits show no lines.
	Content func(side string) (string, error)
}

// NewTranscript starts a transcript. With full, it leaves out nothing of messages, results and edits.
func NewTranscript(out *Stream, full bool) *Transcript {
	return &Transcript{out: out, log: prose.Log{Style: out.Style(), Full: full}}
}

// Write shows one event.
func (t *Transcript) Write(e event.Event) (err error) {
	if lines := t.lines(e); lines != "" {
		_, err = fmt.Fprintln(t.out, lines)
	}
	return err
}

func (t *Transcript) lines(e event.Event) string {
	if !t.out.IsTerminal() {
		return t.log.Lines(e)
	}
	switch b := e.Body.(type) {
	case *event.ModelReplied:
		if t.log.Lines(e) != "" {
			return t.message(b.Message.Text())
		}
	case *event.ToolStarted:
		// The second space makes the name a label, so that a long command goes on below its start.
		name := "  " + prose.Line(b.Call.Name, 40)
		return strings.Replace(t.log.Lines(e), name, t.log.Style.Code(name)+" ", 1)
	case *event.ToolFinished:
		if b.Failed && !t.log.Full && (b.ExitCode != nil || strings.Contains(strings.TrimSpace(b.Text), "\n")) {
			return t.failure(b)
		}
	case *event.Checkpoint:
		if len(b.Changes) > 0 && !b.Outside && t.Content != nil {
			return strings.Join(append([]string{t.log.Lines(e)}, t.edits(b.Changes)...), "\n")
		}
	case *event.WorkerEvent:
		switch b.Body.(type) {
		case *event.ModelReplied, *event.ToolFinished:
			e.Body = b.Body
			return prose.WorkerLines(b.Item, t.lines(e))
		}
	case *event.QuestionAsked:
		e.Body = t.out.readableQuestion(b)
	case *event.ReviewFinished:
		e.Body = &event.ReviewFinished{Review: *t.out.readableReview(&b.Review)}
	}
	return t.log.Lines(e)
}

func (t *Transcript) message(text string) string {
	const margin = "    "
	lines := strings.Split(renderMarkdown(text, t.log.Style, t.out.Width()-len(margin)), "\n")
	if !t.log.Full && len(lines) > messageLines {
		lines = append(lines[:messageLines-1], t.more(len(lines)-messageLines+1, "line"))
	}
	return "  > " + strings.Join(lines, "\n"+margin)
}

// failure shows the end of a failed call's output, and then its exit code.
func (t *Transcript) failure(b *event.ToolFinished) string {
	output := strings.TrimRight(b.Text, "\n")
	var ending []string
	if b.ExitCode != nil {
		code := fmt.Sprint("exit code ", *b.ExitCode)
		output = strings.TrimSuffix(output, "["+code+"]")
		ending = []string{"    " + t.log.Style.Bad(code)}
	}
	all := slices.DeleteFunc(strings.Split(output, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	var lines []string
	if left := len(all) - outputLines; left > 0 {
		lines = append(lines, "    "+t.log.Style.Dim("… "+prose.Count(left, "earlier line")))
		all = all[left:]
	}
	for _, line := range all {
		lines = append(lines, "    | "+fit.Clip(printable(line), 2*t.out.Width()))
	}
	return strings.Join(append(lines, ending...), "\n")
}

func (t *Transcript) more(n int, noun string) string {
	return t.log.Style.Dim("… " + prose.Count(n, "more "+noun))
}

// printable makes a line of a file or of a command's output safe to show, and to measure.
func printable(line string) string { return expandTabs(prose.Plain(strings.TrimRight(line, "\r\n"))) }
