package acp

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"unicode"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/tenon/tenon/internal/files/paths"
	"github.com/tenon/tenon/internal/run"
)

// attachment is content that came with a prompt, in base64 unless it is text.
type attachment struct {
	name, data string
	encoded    bool
}

// readPrompt makes a task of a prompt. A linked file is only named: the model reads it with its tools, under their rules.
func readPrompt(blocks []sdk.ContentBlock, dir string) (task run.Task, err error) {
	var words []string
	var attached []attachment
	for _, b := range blocks {
		switch {
		case b.Text != nil:
			words = append(words, b.Text.Text)
		case b.ResourceLink != nil:
			words = append(words, nameOf(b.ResourceLink.Uri, dir))
		case b.Image != nil:
			attached = append(attached, attachment{fmt.Sprint("image ", len(attached)+1), b.Image.Data, true})
		case b.Resource != nil && b.Resource.Resource.TextResourceContents != nil:
			r := b.Resource.Resource.TextResourceContents
			words, attached = append(words, nameOf(r.Uri, dir)), append(attached, attachment{nameOf(r.Uri, dir), r.Text, false})
		case b.Resource != nil && b.Resource.Resource.BlobResourceContents != nil:
			r := b.Resource.Resource.BlobResourceContents
			words, attached = append(words, nameOf(r.Uri, dir)), append(attached, attachment{nameOf(r.Uri, dir), r.Blob, true})
		default:
			return task, errors.New("a prompt may hold only text, links, files and images")
		}
	}
	task.Text = strings.TrimSpace(sentence(words))
	if task.Text == "" {
		return task, errors.New("the prompt has no text; say what to do")
	}
	if len(attached) > run.MaxAttachments {
		return task, fmt.Errorf("%d attachments are more than the %d allowed", len(attached), run.MaxAttachments)
	}
	for _, a := range attached {
		if err := a.addTo(&task); err != nil {
			return task, err
		}
	}
	if len(task.Text) > run.MaxTaskBytes {
		return task, fmt.Errorf("the prompt and its files are longer than the %d bytes allowed; name a large file instead of attaching it", run.MaxTaskBytes)
	}
	return task, nil
}

func (a attachment) addTo(task *run.Task) (err error) {
	data := []byte(a.data)
	if a.encoded {
		if data, err = base64.StdEncoding.DecodeString(a.data); err != nil {
			return fmt.Errorf("%s is not in base64: %w", a.name, err)
		}
	}
	return task.Attach(a.name, a.name, data)
}

// sentence joins the pieces that an editor cuts a prompt into, round each file that it mentions.
func sentence(pieces []string) string {
	var text strings.Builder
	spaced := true
	for _, piece := range pieces {
		if !spaced && strings.TrimLeftFunc(piece, unicode.IsSpace) == piece {
			text.WriteByte(' ')
		}
		text.WriteString(piece)
		spaced = strings.TrimRightFunc(piece, unicode.IsSpace) != piece
	}
	return text.String()
}

// nameOf is a file's path, from the folder if it is inside, with any lines that are meant. Other addresses stay as they are.
func nameOf(uri, dir string) string {
	u, err := url.Parse(uri)
	if err != nil || u.Scheme != "file" || u.Path == "" {
		return uri
	}
	path := u.Path
	if filepath.VolumeName(path[1:]) != "" {
		path = path[1:]
	}
	for _, form := range []string{path, resolved(path)} {
		if inside, ok := paths.Below(dir, form); ok {
			path = filepath.ToSlash(inside)
			break
		}
	}
	return strings.TrimSuffix(path+"#"+u.Fragment, "#")
}

func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
