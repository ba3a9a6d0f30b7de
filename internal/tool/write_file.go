package tool

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/tenon/tenon/internal/sandbox/secret"
	"github.com/tenon/tenon/internal/tool/document"
	"github.com/tenon/tenon/internal/tool/show"
	"github.com/tenon/tenon/internal/tool/textedit"
)

// WriteFile names the tool that creates a file, or replaces one that the model has read.
const WriteFile = "write_file"

var writeFileTool = Definition{
	Name:        WriteFile,
	Description: "Create a file with its folders, or replace a whole file that you have read. To change part of a file use edit_file.",
	Params: []Param{
		{Name: "path", Need: NonEmpty},
		{Name: "content", Need: Required},
	},
	Traits:  WritesFile | SubjectIsFile,
	Kind:    KindEdit,
	Verb:    "Write",
	Subject: argument("path"),
	Run:     writeFile,
}

func writeFile(_ context.Context, c Call) (Outcome, error) {
	content := c.Args.String("content")
	return c.Writing(c.Args.String("path"), func(file Path) (Outcome, error) {
		doc, err := file.Load()
		if errors.Is(err, fs.ErrNotExist) {
			return saveWhole(file, []byte(content), "Created", content)
		}
		if err != nil {
			return Outcome{}, err
		}
		return overwrite(file, doc, content, c.Mask)
	})
}

// overwrite saves content in the file's own encoding and line endings.
func overwrite(file Path, doc *document.Document, content string, mask func(string) string) (Outcome, error) {
	if err := mayOverwrite(file, doc, content, mask); err != nil {
		return Outcome{}, err
	}
	text := doc.WithoutNewMark(content)
	if !strings.Contains(text, "\r\n") {
		text = textedit.KeepEndings(doc.Text, text)
	}
	data, err := doc.Encode(text)
	if err != nil {
		return Outcome{}, err
	}
	if !bytes.Equal(data, doc.Data) {
		return saveWhole(file, data, "Replaced", content)
	}
	digest := document.Digest(data)
	file.SetSeen(digest)
	return Outcome{Text: file.Name() + " already has this content.", Digest: digest}, nil
}

// saveWhole saves data, which is the model's content as the file stores it. The model then knows the whole file.
func saveWhole(file Path, data []byte, verb, content string) (Outcome, error) {
	if err := file.Save(data); err != nil {
		return Outcome{}, err
	}
	digest := document.Digest(data)
	file.SetSeen(digest)
	return Outcome{Text: fmt.Sprintf("%s %s (%s).", verb, file.Name(), show.Count(lineCount(content), "line")), Digest: digest}, nil
}

// mayOverwrite refuses a write that would destroy something the model has not seen.
func mayOverwrite(file Path, doc *document.Document, content string, mask func(string) string) error {
	if doc.Text != "" && file.Seen() != document.Digest(doc.Data) {
		if file.Seen() != "" {
			return errors.New("the file has changed since you read it, so nothing was written. Read it again first, or use edit_file")
		}
		return errors.New("the file exists and you have not read it, so nothing was written. Read it first, or use edit_file")
	}
	if mask(doc.Text) == doc.Text {
		return nil
	}
	for i, line := range strings.Split(textedit.ToLF(doc.Text), "\n") {
		if shown := mask(line); shown != line && strings.Contains(content, shown) {
			return fmt.Errorf("line %d holds a secret that was hidden from you, and this would overwrite it with the placeholder. "+
				"Nothing was written; use edit_file on the other lines", i+1)
		}
	}
	return checkPlaceholders(doc.Text, content, mask)
}

// checkPlaceholders refuses a text that would bring the placeholder into a file whose secret was masked.
func checkPlaceholders(before, after string, mask func(string) string) error {
	if strings.Count(after, secret.Placeholder) <= strings.Count(before, secret.Placeholder) || mask(before) == before {
		return nil
	}
	return fmt.Errorf("%s stands for a secret that was hidden from you, and is not the file's text. "+
		"Nothing was written; use edit_file on the text around it", secret.Placeholder)
}

func lineCount(text string) int {
	if text == "" {
		return 0
	}
	return strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
}
