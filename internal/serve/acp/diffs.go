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

// A diff holds both texts whole, so a step shows only so much.
const (
	maxDiffFiles = 20
	maxDiffBytes = 256 << 10
)

// changed adds a checkpoint's diffs to the call that made them. They come from the trees, so a command's edits show too.
func (t *transcript) changed(c *event.Checkpoint) {
	id, content := t.calls.writer, t.calls.output
	t.calls.writer = ""
	t.calls.output = nil
	if len(c.Changes) == 0 || c.Outside {
		return
	}
	var locations []sdk.ToolCallLocation
	var unshown int
	for _, change := range c.Changes {
		if len(locations) == maxDiffFiles {
			unshown++
		} else if diff, err := t.diff(change); err != nil {
			unshown++
		} else {
			content, locations = append(content, diff), append(locations, sdk.ToolCallLocation{Path: diff.Diff.Path, Line: firstChange(diff.Diff)})
		}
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
	var file smallFile
	if err := workspace.Blob(context.Background(), t.stateDir, t.started.Objects, id, &file); err != nil {
		return "", err
	}
	if !utf8.Valid(file) || bytes.IndexByte(file, 0) >= 0 || workspace.IsStandIn(file) {
		return "", errors.New("not text")
	}
	return t.secrets.Mask(string(file)), nil
}

// smallFile refuses to grow too large to show.
type smallFile []byte

func (f *smallFile) Write(p []byte) (int, error) {
	if len(*f)+len(p) > maxDiffBytes {
		return 0, errors.New("too large")
	}
	*f = append(*f, p...)
	return len(p), nil
}

// firstChange is the line, from 1, where the two texts part.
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
	switch name, path := tool.Canonical(call.Name), t.absolute(tool.Subject(call)); {
	case name == tool.EditFile && hasBefore && hasAfter:
		return []sdk.ToolCallContent{sdk.ToolDiffContent(path, t.secrets.Mask(after), t.secrets.Mask(before))}
	case name == tool.WriteFile && hasWhole:
		return []sdk.ToolCallContent{sdk.ToolDiffContent(path, t.secrets.Mask(whole))}
	}
	return t.verbatim(prompt)
}
