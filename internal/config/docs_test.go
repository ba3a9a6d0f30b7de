package config

import (
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/files/textfile"
)

func TestTheManualListsEveryOptionAndItsExamplesLoad(t *testing.T) {
	manual, err := textfile.Read("../../docs/reference/settings.md", 1<<20)
	if err != nil {
		t.Fatal(err)
	}
	for _, o := range Options() {
		row := "| `" + o.Key + "` |"
		if o.Default != "" {
			row += " `" + o.Default + "` |"
		}
		if !strings.Contains(manual, row) {
			t.Errorf("the manual has no row %s", row)
		}
	}
	for _, block := range strings.Split(manual, "```toml\n")[1:] {
		example, _, _ := strings.Cut(block, "```")
		if _, warnings, err := (setup{user: example}).load(t); err != nil || len(warnings) > 0 {
			t.Errorf("%s: %v %q", example, err, warnings)
		}
	}
}
