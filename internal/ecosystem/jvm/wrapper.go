package jvm

import (
	"context"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// wrapperFailures are what mvnw and gradlew print when they cannot get the build tool.
var wrapperFailures = []string{
	"at org.apache.maven.wrapper.", "at org.gradle.wrapper.", "wget: Failed to fetch", "curl: Failed to fetch",
	"org.apache.maven.wrapper.MavenWrapperMain", "org.gradle.wrapper.GradleWrapperMain", "Unable to access jarfile",
}

// afterFailedWrapper tries a wrapper once more, since the runs of two trees may have met in its first download,
// and then the build tool that the machine has.
func afterFailedWrapper(ctx context.Context, x *runner.Execution, c runner.Call, last runner.Round) [][]runner.Edit {
	tool, isWrapper := strings.CutSuffix(c.Name(), "w")
	if !isWrapper || x.Exit.Code == 0 || last.Number > 1 || !runner.ContainsAny(x.Output(), wrapperFailures...) {
		return nil
	}
	var edits []runner.Edit
	if last.Number == 1 {
		if _, isInstalled := x.Query(ctx, "command -v "+tool); !isInstalled {
			return nil
		}
		program := c.Words[c.Program]
		edits = append(edits, runner.Edit{Start: program.Start, End: program.End, Text: tool})
	}
	x.StartOver()
	return [][]runner.Edit{edits}
}
