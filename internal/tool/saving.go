package tool

import (
	"context"
	"fmt"
	"strings"

	"github.com/tenon/tenon/internal/sandbox/secret"
	"github.com/tenon/tenon/internal/tool/document"
	"github.com/tenon/tenon/internal/tool/elision"
	"github.com/tenon/tenon/internal/tool/show"
)

// What every writing tool does before and after it saves a file that was there.

// encodeChange returns the bytes of a file's new text. It refuses a text that would lose a secret or code.
func encodeChange(file Path, doc *document.Document, text string, mask func(string) string) ([]byte, error) {
	if strings.Count(text, secret.Placeholder) > strings.Count(doc.Text, secret.Placeholder) && mask(doc.Text) != doc.Text {
		return nil, fmt.Errorf("%s stands for a secret that was hidden from you, and is not the file's text. "+
			"Nothing was written; use edit_file on the text around it", secret.Placeholder)
	}
	if e, found := elision.Find(file.Name(), doc.Text, text); found {
		return nil, fmt.Errorf("the comment %q, at line %d, would take the place of %s, and nothing fills those in again. Nothing was written. "+
			"Write them out, or edit only the part that changes. If they are meant to go, leave the comment out",
			show.Clip(mask(e.Comment), 120), e.Line, show.Count(e.Lost, "line"))
	}
	return doc.Encode(text)
}

// syntaxNote returns a line to add to the result if a saved change has broken the file's syntax, or else "".
func syntaxNote(ctx context.Context, w Workspace, name, before, after string) string {
	problem := w.BrokenSyntax(ctx, name, before, after)
	if problem == "" {
		return ""
	}
	return fmt.Sprintf("\n[%s is saved, but no longer parses: %s]", name, show.Clip(w.Mask(problem), 400))
}
