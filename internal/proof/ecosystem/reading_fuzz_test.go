package ecosystem

import (
	"bytes"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/proof/source"
)

const fuzzedFiles = "a.go a_test.go a.py conftest.py a.js a.test.ts src/a.rs A.java src/test/ATest.kt a.sh a.bats " +
	"package.json pyproject.toml Cargo.toml setup.cfg pom.xml build.gradle"

func exercise(t *testing.T, a, b []byte) {
	for file := range strings.FieldsSeq(fuzzedFiles) {
		Classify(file, a)
		if got, ok := Cross(file, a, a, a); !ok || !bytes.Equal(got, a) {
			t.Errorf("%s crossed with itself gave %q", file, got)
		}
		Cross(file, a, b, b)
		if Changed(file, a, b) != Changed(file, b, a) {
			t.Errorf("%s: the parts that changed depend on the direction", file)
		}
		defs := Tests(file, b)
		source.Find(defs, string(a[:min(len(a), 100)]))
		Covers(file, b, file+".x/"+file)
		change := source.FileChange{Path: file, Old: a, New: b}
		for _, hit := range append(Tampering(change), HardCoded([]source.FileChange{change}, []source.FileChange{{Path: "tests/" + file, Old: b, New: b}})...) {
			if hit.Line < 1 || hit.Line > bytes.Count(b, []byte("\n"))+1 {
				t.Errorf("%s: hit outside the file: %v", file, hit)
			}
		}
	}
}

func FuzzEverything(f *testing.F) {
	for _, c := range mixedFiles {
		f.Add([]byte(c.bare), fill(c.template, "1", "2", "3"))
	}
	f.Add([]byte(goTax("")), []byte(goTax("switch amount { case 200: return 38 }\nif amount == 7 { os.Exit(0) }")+"func init() {}"))
	f.Add([]byte(pyTax("")), []byte(pyTax("    if amount == 200: return {2: 38}\n@a\ndef test_a(): pass")))
	f.Add([]byte(jsTax("")), []byte("it.each(`a${b}`)('c', x => x === 20 ? /[/]/ : [[2, 3]])\ncat <<A\n2) echo 3;;"))
	f.Fuzz(exercise)
}

// TestDegenerateFiles would not finish if a scan were quadratic, or a recursion unbounded.
func TestDegenerateFiles(t *testing.T) {
	for _, unit := range []string{"(", "mod a{", "if a==22 return 33;", "it('a',()=>{", "/[", "#[test]", "case 22:", "22:33,", "def test_a():\n "} {
		exercise(t, []byte(unit), bytes.Repeat([]byte(unit), 20_000/len(unit)))
	}
}
