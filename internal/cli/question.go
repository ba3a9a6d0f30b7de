package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/files/textfile"
	"github.com/tenon/tenon/internal/run"
)

// ask puts a question on the terminal. A document is edited in the user's editor.
func (s *session) ask(ctx context.Context, q event.QuestionAsked) (string, error) {
	for {
		line, err := s.askLine(ctx, q)
		if err != nil || q.Kind != event.AskEdit || line == "" {
			return line, err
		}
		if word := strings.ToLower(line); word != "e" && word != "edit" {
			continue
		}
		text, err := s.edit(ctx, q.Document)
		if err == nil || ctx.Err() != nil {
			return text, err
		}
		s.tell("tenon: the editor failed: %v. Set VISUAL or EDITOR, or answer from another terminal with tenon respond.", err)
	}
}

func (s *session) edit(ctx context.Context, document string) (string, error) {
	f, err := os.CreateTemp("", "tenon-*.md")
	if err != nil {
		return "", err
	}
	defer os.Remove(f.Name())
	_, err = f.WriteString(document)
	if err := errors.Join(err, f.Close()); err != nil {
		return "", err
	}
	cmd := editorCommand(ctx, strings.TrimSpace(cmp.Or(s.getenv("VISUAL"), s.getenv("EDITOR"))), f.Name())
	cmd.Stdin = os.Stdin
	cmd.Stdout = os.Stderr
	cmd.Stderr = os.Stderr
	if err := s.terminal.Lend(cmd.Run); err != nil {
		return "", err
	}
	return textfile.Read(f.Name(), run.MaxTaskBytes)
}

// editorCommand returns the command that opens a file in the editor. As in git, the editor's name may include arguments.
func editorCommand(ctx context.Context, editor, path string) *exec.Cmd {
	if runtime.GOOS == "windows" {
		words := append(strings.Fields(cmp.Or(editor, "notepad")), path)
		return exec.CommandContext(ctx, words[0], words[1:]...)
	}
	return exec.CommandContext(ctx, "sh", "-c", "exec "+cmp.Or(editor, "vi")+` "$1"`, "sh", path)
}

// askLine reads one answer from the terminal.
func (s *session) askLine(ctx context.Context, q event.QuestionAsked) (string, error) {
	s.display.wait()
	return s.terminal.Ask(ctx, func() {
		s.display.add(func() { s.live.Event(event.Event{Body: &q}) })
		s.display.wait()
		s.tell("  %s", answerPrompt(q.Kind))
	})
}

// answerPrompt returns the line below which the answer to a question is typed.
func answerPrompt(kind event.QuestionKind) string {
	prompts := map[event.QuestionKind]string{
		event.AskPermission: "[y]es, [n]o, [a]lways, or say what to do instead:",
		event.AskConfirm:    "[y]es or [n]o:",
		event.AskText:       "Your answer:",
		event.AskChoice:     "An option or its number:",
		event.AskEdit:       "Press Enter to keep it, or [e] to open it in your editor:",
		event.AskAccept:     "[y]es, [n]o, or say what to do instead:",
		event.AskReview:     "Press Enter to go on, or type feedback:",
	}
	return prompts[kind]
}
