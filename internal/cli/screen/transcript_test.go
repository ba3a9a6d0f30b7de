package screen

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tenon/tenon/event"
)

// transcribe returns what a terminal of 80 columns shows for an event. A side of a change is its own content.
func transcribe(t *testing.T, full bool, body event.Body) string {
	var shown strings.Builder
	terminal := Open(nil, &shown, &shown, func(string) string { return "" })
	terminal.Err.isTerminal = true
	transcript := NewTranscript(terminal.Err, full)
	transcript.Content = func(side string) (string, error) {
		if side == "large" {
			return "", errors.New("too large")
		}
		return side, nil
	}
	if err := transcript.Write(event.Event{Body: body}); err != nil {
		t.Fatal(err)
	}
	return shown.String()
}

func numbered(lines int) (text string) {
	for i := range lines {
		text += fmt.Sprintln("line", i+1)
	}
	return text
}

func TestAnEditShowsItsLinesWithTheirNumbers(t *testing.T) {
	before := numbered(20)
	after := strings.NewReplacer("line 2\n", "line 2\nnew\x1b[2J\n\tnewer\n", "line 15\n", "").Replace(before)
	got := transcribe(t, false, &event.Checkpoint{Step: 3, Changes: []event.Change{
		{Path: "a", Before: before, After: after}, {Path: "b", Before: "b"}, {Path: "c", After: "large"}, {Path: "d", After: "no newline"}, {Path: "e", After: "e"},
	}})
	want := `  changed a, b, c, d, e (saved as step 3)
    a
      2   line 2
      3 + new\x1b[2J
      4 +     newer
      5   line 3
     16   line 14
     15 - line 15
     17   line 16
    b
    deleted
    c
    not shown: too large
    d
      1 + no newline
    … 1 more file
`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyAFullTranscriptShowsAllOfWhatIsLong(t *testing.T) {
	long := numbered(100)
	for cut, body := range map[string]event.Body{
		"… 85 more lines":    &event.Checkpoint{Changes: []event.Change{{Path: "a", After: long}}},
		"… 89 more lines":    &event.ModelReplied{Message: event.UserText(long)},
		"… 92 earlier lines": &event.ToolFinished{Result: event.Result{Text: long + "[exit code 2]", Failed: true}, ExitCode: new(2)},
	} {
		if got := transcribe(t, false, body); !strings.Contains(got, cut) || strings.Contains(got, "line 50") {
			t.Errorf("want %q in place of the middle of:\n%s", cut, got)
		}
		if got := transcribe(t, true, body); !strings.Contains(got, "line 50") {
			t.Errorf("the full form lacks the middle:\n%s", got)
		}
	}
}

func TestWhatIsToBeAllowedIsShownAsItIs(t *testing.T) {
	const command = "rm `ls *a*` \\$HOME"
	if got := transcribe(t, false, &event.QuestionAsked{Kind: event.AskPermission, Prompt: command}); !strings.Contains(got, command) {
		t.Errorf("got %q", got)
	}
}
