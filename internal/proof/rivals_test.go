package proof

import (
	"fmt"
	"testing"
)

// Each project has three changes: one that is right, one that does half of the task, and one whose test calls a helper of its own.
func TestRivalsTestsRunOnEachOthersCode(t *testing.T) {
	const lib = "pub fn percent(n: i32) -> i32 { %s }\n%s\n#[cfg(test)]\nmod tests {\n    use super::*;\n    #[test]\n    fn inside() { assert_eq!(percent(5), 5); }\n%s}\n"
	rust := func(body, helper, name, assertion string) files {
		test := fmt.Sprintf("    #[test]\n    fn %s() { assert_eq!(%s); }\n", name, assertion)
		return files{"src/lib.rs": fmt.Sprintf(lib, body, helper, test)}
	}
	const inside = "from clamp import percent\n\ndef test_inside():\n    assert percent(5) == 5\n"
	for program, c := range map[string]struct {
		base    files
		changes []files
	}{
		"cargo": {
			files{"Cargo.toml": "[package]\nname = \"clamp\"\nversion = \"0.1.0\"\nedition = \"2021\"\n", ".gitignore": "target\nCargo.lock\n", "src/lib.rs": fmt.Sprintf(lib, "n", "", "")},
			[]files{
				rust("n.clamp(0, 100)", "", "top", "percent(200), 100"),
				rust("n.max(0)", "", "low", "percent(-1), 0"),
				rust("floor(n)", "fn floor(n: i32) -> i32 { n.max(0) }", "floors", "floor(-1), 0"),
			},
		},
		"pytest": {
			files{"pytest.ini": "[pytest]\npythonpath = .\n", "clamp.py": "def percent(n):\n    return n\n", "test_clamp.py": inside},
			[]files{
				{"clamp.py": "def percent(n):\n    return min(max(n, 0), 100)\n", "test_clamp.py": inside + "\ndef test_top():\n    assert percent(200) == 100\n"},
				{"clamp.py": "def percent(n):\n    return max(n, 0)\n", "test_clamp.py": inside + "\ndef test_low():\n    assert percent(-1) == 0\n"},
				{
					"clamp.py":      "def floor(n):\n    return max(n, 0)\n\ndef percent(n):\n    return floor(n)\n",
					"test_clamp.py": "from clamp import floor\n" + inside + "\ndef test_floors():\n    assert floor(-1) == 0\n",
				},
			},
		},
	} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, program, c.base)
			var rivals []Rival
			for i, change := range c.changes {
				name := []string{"right", "half", "helper"}[i]
				test := []string{"top", "low", "floors"}[i]
				rivals = append(rivals, Rival{name, p.base, p.write(change), []string{"tests::" + test, "test_" + test, "test_clamp.py::test_" + test}})
			}
			results, err := p.prover().Exchange(t.Context(), rivals)
			p.must(err)
			for name, want := range map[string]string{
				"right":  "half 1 0 0, helper 0 0 1, ",
				"half":   "right 0 1 0, helper 0 0 1, ",
				"helper": "right 0 1 0, half 1 0 0, ",
			} {
				got := ""
				for _, tests := range results[name] {
					got += fmt.Sprintf("%s %d %d %d, ", tests.Of, tests.Passed, tests.Failed, tests.NotRun)
				}
				if got != want {
					t.Errorf("on the code of %s, passed, failed and not run: got %s, want %s", name, got, want)
				}
			}
		})
	}
}
