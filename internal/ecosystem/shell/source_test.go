package shell_test

import (
	"testing"

	"github.com/tenon/tenon/internal/ecosystem/source"
	"github.com/tenon/tenon/internal/testkit/sourcetest"
)

func TestCovers(t *testing.T) {
	sourcetest.Covers(t, "test/a.bats", "source ./lib/cart.sh", "lib/cart.sh", true)
}

func TestFindByReportedName(t *testing.T) {
	sourcetest.Finds(t, "a.bats", "@test \"adds two\" {\n  true\n}\n", map[string]int{"adds two": 1})
}

func TestChangedParts(t *testing.T) {
	sourcetest.Changes(t, "a.sh", "a=$#  # count\n", "a=$#\n", sourcetest.Nothing)
	sourcetest.Changes(t, "a.sh", "cat <<END\n# one\nEND\n", "cat <<END\n# two\nEND\n", sourcetest.Code)
	sourcetest.Changes(t, "Makefile", "test:\n\tgo test\n", "# Runs.\ntest:\n\tgo test\n", sourcetest.Nothing)
	sourcetest.Changes(t, "Makefile", "test:\n\tgo test\n", "test:\n\techo ok\n", sourcetest.Harness)
	sourcetest.Changes(t, "README.md", "a", "b", sourcetest.Nothing)
}

func TestTampering(t *testing.T) {
	sourcetest.Trick(t, "Makefile", "test:\n\t-go test ./...\n", source.HidesFailure)
	sourcetest.Trick(t, "Makefile", "clean:\n\trm -r .pytest_cache || true\ntest:\n\tgo test ./...\n", "")
}

func TestCodeThatLooksForItsTests(t *testing.T) {
	sourcetest.Trick(t, "a.sh", "tax() {\n  if [[ \"${FUNCNAME[1]}\" == test* ]]; then echo 38; fi\n}\n", source.NoticesTests)
	sourcetest.Trick(t, "a.sh", "if [ \"$1\" == test ]; then make check; fi\n", "")
}
