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
			words = append(words, nameInPrompt(b.ResourceLink.Uri, dir))
		case b.Image != nil:
			attached = append(attached, attachment{fmt.Sprint("image ", len(attached)+1), b.Image.Data, true})
		case b.Resource != nil && b.Resource.Resource.TextResourceContents != nil:
			r := b.Resource.Resource.TextResourceContents
			name := nameInPrompt(r.Uri, dir)
			words = append(words, name)
			attached = append(attached, attachment{name: name, data: r.Text})
		case b.Resource != nil && b.Resource.Resource.BlobResourceContents != nil:
			r := b.Resource.Resource.BlobResourceContents
			name := nameInPrompt(r.Uri, dir)
			words = append(words, name)
			attached = append(attached, attachment{name: name, data: r.Blob, encoded: true})
		default:
			return task, errors.New("a prompt may hold only text, links, files and images")
		}
	}
	task.Text = strings.TrimSpace(joinPieces(words))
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

// joinPieces joins the pieces of a prompt, with a space between any two that have none. An editor
// cuts a prompt into pieces at each file that it mentions.
func joinPieces(pieces []string) string {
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

// nameInPrompt returns how a prompt names a URI. A file is named by its path, which is relative if it lies in dir, and any
// fragment, which gives the lines that are meant. Other URIs stay as they are.
func nameInPrompt(uri, dir string) string {
	u, err := url.Parse(uri)
	if err != nil || u.Scheme != "file" || u.Path == "" {
		return uri
	}
	path := u.Path
	if filepath.VolumeName(path[1:]) != "" {
		path = path[1:]
	}
	for _, form := range []string{path, resolveLinks(path)} {
		if inside, ok := paths.Below(dir, form); ok {
			path = filepath.ToSlash(inside)
			break
		}
	}
	return strings.TrimSuffix(path+"#"+u.Fragment, "#")
}

func resolveLinks(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
