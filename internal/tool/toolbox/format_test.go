package toolbox

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/tool"
)

func boxWith(t *testing.T, files map[string]string) *Box {
	dir := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return New(Options{Dir: dir})
}

func expectResult(t *testing.T, b *Box, name, args string, failed bool, fragments ...string) tool.Outcome {
	t.Helper()
	out := b.Run(context.Background(), event.Call{Name: name, Args: []byte(args)}, 4000)
	for _, fragment := range fragments {
		if out.Failed != failed || !strings.Contains(out.Text, fragment) {
			t.Errorf("%s %s: want failed = %t and %q, got %t and:\n%s", name, args, failed, fragment, out.Failed, out.Text)
		}
	}
	return out
}

func TestReadFilesSharesItsSpaceAndNamesWhatItLeftOut(t *testing.T) {
	b := boxWith(t, map[string]string{"a": "one\n", "big": strings.Repeat("a line of text\n", 2000)})
	out := expectResult(t, b, tool.ReadFiles, `{"paths":["big","gone","../up","a"]}`, false, "Read on with offset", "==> gone <==\n[Not read", "==> ../up <==\n[Not read", "==> a <==\n1\tone")
	if len(out.Digests) != 2 {
		t.Errorf("digests = %v, want those of a and big", out.Digests)
	}
	expectResult(t, b, tool.ReadFiles, `{"paths":["big","big","big","big","big","a"]}`, false, "No room for the last", "Ask again for those.]")
	expectResult(t, b, tool.ReadFiles, `{"paths":"a"}`, false, "1\tone")
	expectResult(t, b, tool.ReadFiles, `{"paths":"[\"a\"]"}`, false, "1\tone")
	expectResult(t, b, tool.ReadFiles, `{"paths":["gone"]}`, true, "Not read")
	expectResult(t, b, tool.ReadFiles, `{"paths":[]}`, true, "is empty")
	expectResult(t, b, tool.ReadFiles, `{"paths":[1]}`, true, "list of strings")
}

func TestAnAnswerIsTakenOnlyWithArtifactsThatExist(t *testing.T) {
	b := boxWith(t, map[string]string{"a": "one\n"})
	for _, args := range []string{`{"content":" "}`, `{"content":"4","artifacts":["gone"]}`, `{"content":"4","artifacts":["../a"]}`, `{"content":"4","artifacts":["."]}`} {
		if out := expectResult(t, b, tool.SubmitOutput, args, true, "othing was recorded"); out.Output != nil {
			t.Errorf("%s was recorded", args)
		}
	}
	out := expectResult(t, b, tool.SubmitOutput, `{"content":"4","artifacts":["./a","a"]}`, false, "is recorded")
	if out.Output.Content != "4" || strings.Join(out.Output.Artifacts, " ") != "a" {
		t.Errorf("output = %+v", out.Output)
	}
}
