package agentcli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"os"
	"path/filepath"
	"strings"

	"github.com/tenon/tenon/internal/files/paths"
)

const maxAttachments = 100

// Attachment refers to a file that the model should know of. Only Ref is required.
type Attachment struct {
	// Ref means something to the Resolver alone.
	Ref                    string
	Name, MediaType, Label string
}

// Resolver returns the absolute path of an attachment's file, which must stay readable until the run ends.
type Resolver func(context.Context, Attachment) (path string, err error)

// LocalFiles is the Resolver for references that are paths. Do not use it for references that strangers give.
func LocalFiles(_ context.Context, a Attachment) (string, error) { return filepath.Abs(a.Ref) }

// attached is an attachment as the model is told of it.
type attached struct {
	Path      string `json:"path"`
	Label     string `json:"label"`
	MediaType string `json:"type"`
}

// resolveAll returns all the files or none. Its error names each reference that failed.
func resolveAll(ctx context.Context, resolve Resolver, attachments []Attachment) ([]attached, error) {
	if len(attachments) > maxAttachments {
		return nil, fmt.Errorf("%d attachments are more than the %d allowed", len(attachments), maxAttachments)
	}
	var files []attached
	var failures []error
	for _, a := range attachments {
		path, err := resolveOne(ctx, resolve, a)
		if err != nil {
			failures = append(failures, fmt.Errorf("attachment %q: %w", a.Ref, err))
		}
		name := cmp.Or(a.Name, filepath.Base(path))
		mediaType := cmp.Or(a.MediaType, mime.TypeByExtension(filepath.Ext(name)), "application/octet-stream")
		files = append(files, attached{Path: path, Label: cmp.Or(a.Label, name), MediaType: mediaType})
	}
	if failures != nil {
		return nil, errors.Join(failures...)
	}
	return files, nil
}

func resolveOne(ctx context.Context, resolve Resolver, a Attachment) (string, error) {
	if resolve == nil {
		return "", errors.New("Options.Resolve is not set; LocalFiles reads references as paths")
	}
	path, err := resolve(ctx, a)
	switch {
	case err != nil:
		return "", err
	case path == "":
		return "", errors.New("the resolver does not know it")
	case !filepath.IsAbs(path):
		return "", fmt.Errorf("the resolver gave the relative path %q, where an absolute one is needed", path)
	}
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a file", path)
	}
	return path, nil
}

// copyAttachments copies the attachments that lie outside Dir into a folder of the run's. Gemini CLI and Copilot CLI
// can be given only a whole folder, which they may then write to and take settings from.
func (v *invocation) copyAttachments() (err error) {
	if v.Agent != Gemini && v.Agent != Copilot {
		return nil
	}
	for i, file := range v.attachments {
		if paths.Within(v.Dir, file.Path) {
			continue
		}
		v.copies = filepath.Join(v.scratch.path, "attached")
		name := fmt.Sprintf("attached/%d-%s", i+1, filepath.Base(file.Path))
		if v.attachments[i].Path, err = v.scratch.copy(name, file.Path); err != nil {
			return fmt.Errorf("copy the attachment %s: %w", file.Path, err)
		}
	}
	return nil
}

// describeAttachments returns the block of the prompt that lists the attachments. It writes JSON, which escapes line
// ends and angle brackets, so that no label can end the block.
func describeAttachments(files []attached) string {
	var block strings.Builder
	block.WriteString("<attachments>\nThese files come with the request. Read those that matter.\n")
	for _, file := range files {
		_ = json.NewEncoder(&block).Encode(file) // strings always encode
	}
	return block.String() + "</attachments>"
}
