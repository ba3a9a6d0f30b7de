//go:build unix

package e2e

import (
	"strings"
	"testing"
)

// One import, or one struct field, is enough to link these in. Each costs over 10 MB, and memory in every process.
func TestTheBinaryLacksTheServicesItDoesNotUse(t *testing.T) {
	t.Parallel()
	program := newRig(t, nil).read(binary)
	for name, linked := range map[string]bool{
		"anthropic-sdk-go/v2.(*BetaMessageService).":    false,
		"openai-go/v3/realtime.":                        false,
		"anthropic-sdk-go/v2/internal/requestconfig.":   true,
		"openai-go/v3/responses.(*ResponseService).New": true,
	} {
		equal(t, name+" is linked", strings.Contains(program, name), linked)
	}
}
