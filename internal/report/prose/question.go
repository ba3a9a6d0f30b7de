package prose

import (
	"fmt"
	"strings"

	"github.com/tenon/tenon/event"
)

// question shows the document, the prompt and the options.
func (l *Log) question(q *event.QuestionAsked) string {
	var parts []string
	if q.Document != "" {
		parts = append(parts, indent(Plain(q.Document), "  | "))
	}
	parts = append(parts, l.Style.Bold(indent(Plain(q.Prompt), "  ")))
	if len(q.Options) > 0 {
		parts = append(parts, indent(optionList(q.Options), "    "))
	}
	return strings.Join(parts, "\n")
}

func optionList(options []string) string {
	lines := make([]string, len(options))
	for i, option := range options {
		lines[i] = fmt.Sprintf("%d. %s", i+1, Line(option, 4*lineWidth))
	}
	return strings.Join(lines, "\n")
}

// answerHint returns an example of an answer to give tenon respond, and the remark that goes beside it.
func answerHint(q *event.QuestionAsked) (answer, why string) {
	switch {
	case q == nil:
	case q.Kind == event.AskText:
		return `"..."`, "give your answer"
	case q.Kind == event.AskChoice:
		return "1", "or another option"
	case q.Kind == event.AskEdit:
		return `""`, "keep it, or put the new text in the quotes"
	}
	return "yes", "or no"
}
