//go:build unix

package e2e

import (
	"debug/buildinfo"
	"strings"
	"testing"
)

// The makers' SDKs are only for tests to compare with. One import elsewhere would add megabytes, and memory in every process.
func TestTheBinaryLinksNoSDKOfAModelMaker(t *testing.T) {
	t.Parallel()
	info, err := buildinfo.ReadFile(binary)
	if err != nil {
		t.Fatal(err)
	}
	var modules strings.Builder
	for _, module := range info.Deps {
		modules.WriteString(module.Path + "\n")
	}
	for module, linked := range map[string]bool{
		"github.com/anthropics/anthropic-sdk-go": false,
		"github.com/openai/openai-go":            false,
		"google.golang.org/genai":                false,
		// AWS's SDK signs for Bedrock. Finding it shows that the list of modules was read.
		"github.com/aws/aws-sdk-go-v2": true,
	} {
		equal(t, module+" is linked", strings.Contains(modules.String(), module), linked)
	}
}
