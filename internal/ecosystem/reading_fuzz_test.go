package ecosystem

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

const fuzzedFiles = "a.go a_test.go a.py conftest.py a.js a.test.ts src/a.rs A.java src/test/ATest.kt a.sh a.bats " +
	"package.json pyproject.toml Cargo.toml setup.cfg pom.xml build.gradle a.rb a_spec.rb a.php ATest.php composer.json a.cc a_test.cc CMakeLists.txt"

// exercise asks every question about two versions of a file.
func exercise(t *testing.T, file string, a, b []byte) {
	Classify(file, a)
	if got, ok := Cross(file, a, a, a); !ok || !bytes.Equal(got, a) {
		t.Errorf("%s crossed with itself gave %q", file, got)
	}
	Cross(file, a, b, b)
	if Changed(file, a, b) != Changed(file, b, a) {
		t.Errorf("%s: the parts that changed depend on the direction", file)
	}
	source.Find(Tests(file, b), string(a[:min(len(a), 100)]))
	Covers(file, b, file+".x/"+file)
	change := source.FileChange{Path: file, Old: a, New: b}
	tests := []source.FileChange{{Path: "tests/" + file, Old: b, New: b}}
	for _, hit := range append(Tampering(change), HardCoded([]source.FileChange{change}, tests)...) {
		if hit.Line < 1 || hit.Line > bytes.Count(b, []byte("\n"))+1 {
			t.Errorf("%s: hit outside the file: %v", file, hit)
		}
	}
}

func FuzzEverything(f *testing.F) {
	files := strings.Fields(fuzzedFiles)
	add := func(a, b []byte) {
		for i := range files {
			f.Add(uint8(i), a, b)
		}
	}
	for _, seed := range []string{
		"/// ```\n/// a();\n/// ```\nfn a() {}\n#[cfg(test)]\nmod tests { #[test] fn t() {} }",
		`{"scripts": {"test": "jest"}, "jest": {}}`,
		"[tool.pytest]\na = 1\n[[test]]\nname = 't'\n[tool:pytest]\n",
		"<project><properties><skipTests>1</skipTests></properties></project>\ntasks { test { a = 1 } }",
		"describe A, '#b' do\n it \"c #{d}\", :skip do\n f <<~X, %w[a], /b/, ?c\n x\n X\n case a when 22 then 33 else exit end\n end\nend\ndef a=(b) = 1",
		"a<?php class A { /** @dataProvider b */ #[Test, DataProvider('b')] function a() { exit; $a = <<<X\n x\n X; } } ?>",
		"#define CHECK(a) \\\n 1\n#include <a.h>\nTEST(A, B) { exit(0); R\"x(a)x\"; 1'0; } TEST_CASE(\"a\") {}",
		"if(BUILD_TESTING) #[=[ a ]=]\nadd_test(NAME \"a\" [[b]])\nelse()\nendif()\nadd_library(a)",
	} {
		add([]byte(seed[:len(seed)/2]), []byte(seed))
	}
	add([]byte(goTax("")), []byte(goTax("switch amount { case 200: return 38 }\nif amount == 7 { os.Exit(0) }")+"func init() {}"))
	add([]byte(pyTax("")), []byte(pyTax("    if amount == 200: return {2: 38}\n@a\ndef test_a(): pass")))
	add([]byte(jsTax("")), []byte("it.each(`a${b}`)('c', x => x === 20 ? /[/]/ : [[2, 3]])\ncat <<A\n2) echo 3;;"))
	f.Fuzz(func(t *testing.T, file uint8, a, b []byte) { exercise(t, files[int(file)%len(files)], a, b) })
}

// TestDegenerateFiles would not finish if a scan were quadratic, or a recursion unbounded.
func TestDegenerateFiles(t *testing.T) {
	size := 20_000
	if testing.Short() {
		size = 500
	}
	for _, unit := range []string{"(", "mod a{", "if a==22 return 33;", "it('a',()=>{", "/[", "#[test]", "case 22:", "22:33,", "def test_a():\n ",
		"it 'a' do\n", "\"#{", "<<A\n", "if(a)\n", "<?php function a(){",
	} {
		for file := range strings.FieldsSeq(fuzzedFiles) {
			exercise(t, file, []byte(unit), bytes.Repeat([]byte(unit), size/len(unit)))
		}
	}
}

// TestJumbledFiles reaches the half-finished constructs that a fuzzer's random bytes seldom spell.
func TestJumbledFiles(t *testing.T) {
	const marks = "( ) { } [ ] \" ' ` , . : :: ; = => == # \\ / % ? < | a A 22 33 \"a\" if else return case "
	random := rand.New(rand.NewPCG(1, 2))
	for file, words := range map[string]string{
		"a.rb":           marks + "def end do when then elsif begin <<A <<~A %w #{ =begin $ @ defined? RSpec env test?",
		"a_spec.rb":      marks + "def end do class describe it test skip test_a exit at_exit <<~A %q :a shared_examples assert rescue",
		"ATest.php":      marks + "<?php ?> <<<A function class testA #[ Test DataProvider /** */ @test @dataProvider exit & // $a",
		"a_test.cc":      marks + "#define #include TEST TEST_CASE RUN_TEST R\" exit 0 const -> CHECK main RUN_ALL_TESTS /* //",
		"CMakeLists.txt": marks + "endif foreach endforeach add_test add_executable list BUILD_TESTING [[ ]] [=[ #[[",
		"a.test.js":      marks + "it describe skip each + ${ xit",
	} {
		pieces := append(strings.Fields(words), "\n", "\n", "")
		jumble := func() (text []byte) {
			for range random.IntN(24) {
				text = append(text, pieces[random.IntN(len(pieces))]+" "[:random.IntN(2)]...)
			}
			return text
		}
		for range 500 {
			exercise(t, file, jumble(), jumble())
		}
	}
}
