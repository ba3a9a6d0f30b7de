package ecosystem

import "testing"

func TestCrossWholeFiles(t *testing.T) {
	for file, want := range map[string]string{"a.py": "code", "go.sum": "code", "test_a.py": "tests", "a.snap": "tests", "conftest.py": "harness"} {
		if got, ok := Cross(file, []byte("code"), []byte("tests"), []byte("harness")); !ok || string(got) != want {
			t.Errorf("%s: got %q, want %q", file, got, want)
		}
	}
	if got, ok := Cross("src/a.rs", nil, []byte("#[test] fn t() {}"), nil); got != nil || !ok {
		t.Errorf("inline tests outlived their file: %q", got)
	}
	if _, ok := Cross("package.json", []byte("{}"), nil, []byte("{")); ok {
		t.Error("crossed a manifest that is not JSON")
	}
}
