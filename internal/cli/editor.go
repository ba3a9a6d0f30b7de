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
	if err := cmd.Run(); err != nil {
		return "", err
	}
	return textfile.Read(f.Name(), run.MaxTaskBytes)
}

// editorCommand lets the editor's name have arguments, as git does.
func editorCommand(ctx context.Context, editor, path string) *exec.Cmd {
	if runtime.GOOS == "windows" {
		words := append(strings.Fields(cmp.Or(editor, "notepad")), path)
		return exec.CommandContext(ctx, words[0], words[1:]...)
	}
	return exec.CommandContext(ctx, "sh", "-c", "exec "+cmp.Or(editor, "vi")+` "$1"`, "sh", path)
}
