package tool

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

func (b *Box) writeFile(at place, content string) (Outcome, error) {
	b.writing.Lock()
	defer b.writing.Unlock()
	doc, err := loadDocument(at)
	verb := "Replaced"
	data := []byte(content)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		verb, err = "Created", create(at, data)
	case err == nil:
		data, err = b.overwrite(at, doc, content)
	}
	if err != nil {
		return Outcome{}, err
	}
	digest := digestOf(data)
	b.known.Store(at.real, digest)
	if doc != nil && bytes.Equal(data, doc.data) {
		return Outcome{Text: at.name + " already has this content.", Digest: digest}, nil
	}
	return Outcome{Text: fmt.Sprintf("%s %s (%s).", verb, at.name, count(lineCount(content), "line")), Digest: digest}, nil
}

// overwrite saves content in the file's own encoding and line endings, and returns the bytes saved.
func (b *Box) overwrite(at place, doc *document, content string) ([]byte, error) {
	if err := b.mayOverwrite(at, doc, content); err != nil {
		return nil, err
	}
	content = keepMarks(doc.text, content)
	if !strings.Contains(content, "\r\n") {
		content = withEndingsOf(doc.text, span{0, len(doc.text)}, content)
	}
	data, err := doc.encode(content)
	if err != nil || bytes.Equal(data, doc.data) {
		return data, err
	}
	return data, replace(at, doc.info, data)
}

// mayOverwrite refuses a write that would destroy something the model has not seen.
func (b *Box) mayOverwrite(at place, doc *document, content string) error {
	if doc.text != "" && !b.knows(at, digestOf(doc.data)) {
		if _, readBefore := b.known.Load(at.real); readBefore {
			return errors.New("the file has changed since you read it, so nothing was written. Read it again first, or use edit_file")
		}
		return errors.New("the file exists and you have not read it, so nothing was written. Read it first, or use edit_file")
	}
	if b.opts.Mask(doc.text) == doc.text {
		return nil
	}
	for i, line := range strings.Split(toLF(doc.text), "\n") {
		if shown := b.opts.Mask(line); shown != line && strings.Contains(content, shown) {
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
