package blueprint

import (
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/files/textfile"
)

func TestTheManualsExamplesAndCodesAreReal(t *testing.T) {
	manual, err := textfile.Read("../../../docs/reference/blueprints.md", 1<<20)
	if err != nil {
		t.Fatal(err)
	}
	for _, block := range strings.Split(manual, "```toml\n")[1:] {
		example, _, _ := strings.Cut(block, "```")
		parseClean(t, example)
	}
	for _, c := range findingCases {
		_, findings := Parse(Disk, "f.toml", []byte("[agent]\n"+c.source))
		for _, f := range findings {
			if !strings.Contains(manual, "`"+f.Code+"`") {
				t.Errorf("the manual does not list %s", f.Code)
			}
		}
	}
}
