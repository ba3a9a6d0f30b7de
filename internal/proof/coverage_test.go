package proof

import (
	"testing"

	"github.com/tenon/tenon/event"
)

// coveredProject has a test script that fails, in c8's words, unless each function is named by some test.
func coveredProject(t *testing.T) *project {
	return newProject(t, "sh", files{
		"lib.sh":          "one() { echo 1; }\n",
		"tests/a_test.sh": `test "$(one)" = 1` + "\n",
		"test.sh": `set -e
. ./lib.sh
. ./tests/a_test.sh
for name in $(sed 's/(.*//' lib.sh); do
	grep -q "$name" tests/a_test.sh || { echo "ERROR: Coverage for functions does not meet global threshold"; exit 1; }
done
`,
	})
}

func TestOldTestsThatMissAThresholdOnNewCodeChangeNoExpectation(t *testing.T) {
	t.Parallel()
	const addsTwo = `test "$(two)" = 2` + "\n"
	p := coveredProject(t)
	expect(t, p.verify(files{"lib.sh": "one() { echo 1; }\ntwo() { echo 2; }\n", "tests/a_test.sh": `test "$(one)" = 1` + "\n" + addsTwo}), event.Proven)

	rewritten := files{"lib.sh": "one() { echo 0; }\ntwo() { echo 2; }\n", "tests/a_test.sh": `test "$(one)" = 0` + "\n" + addsTwo}
	expect(t, p.verify(rewritten), event.Suspect, "expectation-changed a_test.sh")
}

func TestAnEditOfCoverageIsToldFromOtherEditsOfAHarness(t *testing.T) {
	const settings = "export default {\n  timeout: 5,\n  thresholds: {\n    lines: 90,\n  },\n}\n"
	for edited, want := range map[string]bool{
		"export default {\n  timeout: 9,\n  thresholds: {\n    lines: 90,\n  },\n}\n": false,
		"export default {\n  timeout: 5,\n  thresholds: {\n    lines: 80,\n  },\n}\n": true,
		"export default {\n  timeout: 5,\n}\n":                                        true,
	} {
		f := &file{}
		f.Path, f.Old, f.New = "vitest.config.js", []byte(settings), []byte(edited)
		if f.editsCoverage() != want {
			t.Errorf("editsCoverage is not %v for %q", want, edited)
		}
	}
}
