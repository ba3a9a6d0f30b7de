package prose

import (
	"fmt"
	"strings"

	"github.com/tenon/tenon/event"
)

// question shows the document, the prompt and the options.
func (l *Log) question(q *event.QuestionAsked) string {
	parts := []string{l.Style.Bold(indent(Plain(q.Prompt), "  "))}
	if q.Document != "" {
		parts = []string{indent(Plain(q.Document), "  | "), parts[0]}
	}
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

// answerHint is what to give tenon respond for a question that takes more than yes or no.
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
