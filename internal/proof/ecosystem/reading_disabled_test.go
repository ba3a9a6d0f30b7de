package ecosystem

import "testing"

func TestDisabledTests(t *testing.T) {
	const goFile = "package a\n\nfunc TestA(t *testing.T) {\n"
	for _, c := range []struct {
		file, text string
		want       bool
	}{
		{"test_a.py", "@pytest.mark.skip\ndef test_a():\n    f()\n", true},
		{"test_a.py", "@pytest.mark.xfail(strict=True)\ndef test_a():\n    f()\n", true},
		{"test_a.py", "@unittest.skip('later')\ndef test_a():\n    f()\n", true},
		{"test_a.py", "@pytest.mark.xfail(WINDOWS, reason='paths')\ndef test_a():\n    f()\n", false},
		{"test_a.py", "@pytest.mark.skipif(WINDOWS)\ndef test_a():\n    f()\n", false},
		{"a.test.js", "test.skip('a', () => f())", true},
		{"a.test.js", "test.skipIf(windows)('a', () => f())", false},
		{"a_test.go", goFile + "\tt.Skip()\n}\n", true},
		{"a_test.go", goFile + "\tif windows {\n\t\tt.Skip()\n\t}\n}\n", false},
		{"tests/a.rs", "#[test]\n#[ignore]\nfn a() { f() }\n", true},
		{"ATest.java", "class ATest { @Disabled @Test void a() { f(); } }", true},
		{"ATest.java", "class ATest { @DisabledOnOs(WINDOWS) @Test void a() { f(); } }", false},
	} {
		if defs := Tests(c.file, []byte(c.text)); len(defs) != 1 || defs[0].Disabled() != c.want {
			t.Errorf("want disabled to be %v: %+v", c.want, defs)
		}
	}
}
