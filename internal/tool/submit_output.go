package tool

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/tool/show"
)

// SubmitOutput names the tool that records the run's answer.
const SubmitOutput = "submit_output"

var submitOutputTool = Definition{
	Name:        SubmitOutput,
	Description: "Record the run's answer, which the user receives. A later call replaces it.",
	Params: []Param{
		{Name: "content", Need: NonEmpty},
		{Name: "artifacts", Type: Strings, Description: "Paths of existing files that go with the answer"},
	},
	Traits: RunsWhenClosing | NoCLIEquivalent,
	Run:    submitOutput,
}

// submitOutput takes an answer whose artifacts are all files that the model could read.
func submitOutput(_ context.Context, c Call) (Outcome, error) {
	content := c.Args.String("content")
	if strings.TrimSpace(content) == "" {
		return Outcome{}, errors.New(`"content" is blank. Nothing was recorded`)
	}
	output := &event.Output{Content: c.Mask(content)}
	for _, path := range c.Args.Strings("artifacts") {
		artifact, err := c.Reading(path, func(file Path) (Outcome, error) { return Outcome{}, file.CheckFile() })
		if err != nil {
			return Outcome{}, fmt.Errorf("nothing was recorded, because of the artifact %s: %w", show.Name(path), err)
		}
		if !slices.Contains(output.Artifacts, artifact.Path) {
			output.Artifacts = append(output.Artifacts, artifact.Path)
		}
	}
	return Outcome{Text: "The answer is recorded.", Output: output}, nil
}
