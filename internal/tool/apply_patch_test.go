package tool

import (
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
)

func TestWhichModelsKnowPatches(t *testing.T) {
	for names, want := range map[string]bool{
		"openai/gpt-6.2-sol azure/GPT-5.5 openrouter/openai/gpt-4.1-mini ollama/gpt-oss:20b bedrock/openai.gpt-oss-120b openai/o3 openai/codex-mini": true,
		"anthropic/claude-opus-5-5 gemini/gemini-4-argon openai/gpt-4o azure/gpt-35-turbo ollama/olmo3 local/gpt2 codex-proxy/qwen3":                 false,
	} {
		for name := range strings.FieldsSeq(names) {
			if KnowsPatches(name) != want {
				t.Errorf("%s: want %t", name, want)
			}
		}
	}
}

func TestCallsThatStandForAPatch(t *testing.T) {
	const text = "*** Begin Patch\n*** Delete File: a\n*** End Patch"
	command := `{"command":` + quote("apply_patch <<'EOF'\n"+text+"\nEOF")
	for _, c := range []struct {
		call event.Call
		want string
	}{
		{event.Call{Name: "shell", Args: []byte(command + "}")}, text},
		{event.Call{Name: ApplyPatch, Malformed: text}, text},
		{event.Call{Name: Bash, Args: []byte(command + `,"workdir":"sub"}`)}, ""},
		{event.Call{Name: Bash, Args: []byte(`{"command":"ls"}`)}, ""},
	} {
		if got := AsPatchCall(c.call); PatchText(got) != c.want || (got.Name == ApplyPatch) != (c.want != "") {
			t.Errorf("%+v: got %+v", c.call, got)
		}
	}
}
