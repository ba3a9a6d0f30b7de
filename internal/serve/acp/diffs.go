package acp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/tool"
)

// The protocol's diff contains both versions of a file whole, so these limit what one step shows.
const (
	maxDiffFiles = 20
	maxDiffBytes = 256 << 10
)

// addCheckpoint adds a checkpoint's diffs to the call that made them. They come from the trees, so a command's edits show too.
func (t *transcript) addCheckpoint(c *event.Checkpoint) {
	id, content := t.calls.lastWriter, t.calls.lastWriterOutput
	t.calls.lastWriter = ""
	t.calls.lastWriterOutput = nil
	if len(c.Changes) == 0 || c.Outside {
		return
	}
	var locations []sdk.ToolCallLocation
	var unshown int
	for _, change := range c.Changes {
		if len(locations) == maxDiffFiles {
			unshown++
			continue
		}
		diff, err := t.diff(change)
		if err != nil {
			unshown++
			continue
		}
		content = append(content, diff)
		locations = append(locations, sdk.ToolCallLocation{Path: diff.Diff.Path, Line: firstChange(diff.Diff)})
	}
	if unshown > 0 {
		content = append(content, t.verbatim(fmt.Sprintf("Not shown: %d of the changed files. See: tenon diff %s", unshown, t.run))...)
	}
	if id != "" {
		t.send(sdk.UpdateToolCall(id, sdk.WithUpdateContent(content), sdk.WithUpdateLocations(locations)))
		return
	}
	title := "Files changed"
	t.inMessage = false
	if c.Undo {
		title = "Files put back by tenon undo"
	}
	t.send(sdk.StartToolCall(t.newID(), title, sdk.WithStartKind(sdk.ToolKindEdit), sdk.WithStartStatus(sdk.ToolCallStatusCompleted),
		sdk.WithStartContent(content), sdk.WithStartLocations(locations)))
}

func (t *transcript) diff(c event.Change) (sdk.ToolCallContent, error) {
	after, err := t.fileText(c.After)
	if c.Before == "" || err != nil {
		return sdk.ToolDiffContent(t.absolute(c.Path), after), err
	}
	before, err := t.fileText(c.Before)
	return sdk.ToolDiffContent(t.absolute(c.Path), after, before), err
}

// fileText reads one side of a change, which is empty where there is no file.
func (t *transcript) fileText(version string) (string, error) {
	if version == "" {
		return "", nil
	}
	_, id, _ := strings.Cut(version, ":")
	var file limitedBuffer
	if err := workspace.Blob(context.Background(), t.stateDir, t.started.Objects, id, &file); err != nil {
		return "", err
	}
	if !utf8.Valid(file) || bytes.IndexByte(file, 0) >= 0 || workspace.IsStandIn(file) {
		return "", errors.New("not text")
	}
	return t.secrets.Mask(string(file)), nil
}

// limitedBuffer is a buffer that refuses to grow beyond maxDiffBytes.
type limitedBuffer []byte

func (f *limitedBuffer) Write(p []byte) (int, error) {
	if len(*f)+len(p) > maxDiffBytes {
		return 0, errors.New("too large")
	}
	*f = append(*f, p...)
	return len(p), nil
}

// firstChange returns the number, from 1, of the first line where the two texts differ.
func firstChange(d *sdk.ToolCallContentDiff) *int64 {
	same := 0
	for d.OldText != nil && same < min(len(*d.OldText), len(d.NewText)) && (*d.OldText)[same] == d.NewText[same] {
		same++
	}
	return new(int64(strings.Count(d.NewText[:same], "\n") + 1))
}

// proposal shows what a call would do, for whoever is asked to allow it.
func (t *transcript) proposal(call event.Call, prompt string) []sdk.ToolCallContent {
	var args map[string]any
	_ = json.Unmarshal(call.Args, &args) // arguments are always an object
	before, hasBefore := args["old_str"].(string)
	after, hasAfter := args["new_str"].(string)
	whole, hasWhole := args["content"].(string)
	name := tool.Canonical(call.Name)
	path := t.absolute(tool.Subject(call))
	switch {
	case name == tool.EditFile && hasBefore && hasAfter:
		return []sdk.ToolCallContent{sdk.ToolDiffContent(path, t.secrets.Mask(after), t.secrets.Mask(before))}
	case name == tool.WriteFile && hasWhole:
		return []sdk.ToolCallContent{sdk.ToolDiffContent(path, t.secrets.Mask(whole))}
	}
	return t.verbatim(prompt)
}
