package tool

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/tenon/tenon/internal/tool/document"
	"github.com/tenon/tenon/internal/tool/show"
	"github.com/tenon/tenon/internal/tool/textedit"
)

// WriteFile names the tool that creates a file, or replaces one that the model has read.
const WriteFile = "write_file"

var writeFileTool = Definition{
	Name:        WriteFile,
	Description: "Create a file with its folders, or replace all of one that you have read.",
	Params: []Param{
		{Name: "path", Need: NonEmpty},
		{Name: "content", Need: Required},
	},
	Traits:  WritesFiles | SubjectIsFile,
	Kind:    KindEdit,
	Verb:    "Write",
	Subject: argument("path"),
	Run:     writeFile,
}

func writeFile(ctx context.Context, c Call) (Outcome, error) {
	content := c.Args.String("content")
	return c.Writing(c.Args.String("path"), func(file Path) (Outcome, error) {
		doc, err := file.Load()
		if errors.Is(err, fs.ErrNotExist) {
			return saveWhole(file, []byte(content), "Created", content)
		}
		if err != nil {
			return Outcome{}, err
		}
		return overwrite(ctx, c, file, doc, content)
	})
}

func overwrite(ctx context.Context, w Workspace, file Path, doc *document.Document, content string) (Outcome, error) {
	digest := document.Digest(doc.Data)
	data, err := replacement(doc, file.Seen() == digest, file, content, w.Mask)
	if err != nil {
		return Outcome{}, err
	}
	if bytes.Equal(data, doc.Data) {
		file.SetSeen(digest)
		return Outcome{Text: file.Name() + " already has this content.", Digest: digest}, nil
	}
	out, err := saveWhole(file, data, "Replaced", content)
	if err == nil {
		out.Text += syntaxNote(ctx, w, file.Name(), doc.Text, doc.WithoutNewMark(content))
	}
	return out, err
}

// replacement returns content in the file's own encoding and line endings. It refuses to destroy what the model has not seen.
func replacement(doc *document.Document, known bool, file Path, content string, mask func(string) string) ([]byte, error) {
	switch {
	case known || doc.Text == "":
	case file.Seen() != "":
		return nil, errors.New("the file has changed since you read it, so nothing was written. Read it again first, or use edit_file")
	default:
		return nil, errors.New("the file exists and you have not read it, so nothing was written. Read it first, or use edit_file")
	}
	if err := checkSecretsStay(doc.Text, content, mask); err != nil {
		return nil, err
	}
	text := doc.WithoutNewMark(content)
	if !strings.Contains(text, "\r\n") {
		text = textedit.KeepEndings(doc.Text, text)
	}
	return encodeChange(file, doc, text, mask)
}

// saveWhole saves data, which is the model's content as the file stores it. The model then knows the whole file.
func saveWhole(file Path, data []byte, verb, content string) (Outcome, error) {
	if err := file.Save(data); err != nil {
		return Outcome{}, err
	}
	digest := document.Digest(data)
	file.SetSeen(digest)
	return Outcome{Text: describeWhole(verb, file, content), Digest: digest}, nil
}

func describeWhole(verb string, file Path, content string) string {
	return fmt.Sprintf("%s %s (%s).", verb, file.Name(), show.Count(lineCount(content), "line"))
}

// checkSecretsStay refuses content that has a line of the old text as it was shown, with its secret masked.
func checkSecretsStay(old, content string, mask func(string) string) error {
	if mask(old) == old {
		return nil
	}
	for i, line := range strings.Split(textedit.ToLF(old), "\n") {
		if shown := mask(line); shown != line && strings.Contains(content, shown) {
			return fmt.Errorf("line %d holds a secret that was hidden from you, and this would overwrite it with the placeholder. "+
				"Nothing was written; use edit_file on the other lines", i+1)
		}
	}
	return nil
}

func lineCount(text string) int {
	if text == "" {
		return 0
	}
	return strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
}
