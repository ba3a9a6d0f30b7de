package python

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tenon/tenon/internal/ecosystem/install"
)

func TestPipInstallsWhatOtherToolsDeclare(t *testing.T) {
	for _, c := range []struct{ pyproject, file, text, want string }{
		{"", "hatch.toml", "[envs.default]\ndependencies = ['mypy']\n[envs.hatch-test]\nextra-dependencies = ['freezegun']\nfeatures = ['cli']\n", "freezegun -e .[cli]"},
		{"[tool.hatch.envs.default]\ndependencies = ['trio', 'a @ {root:uri}/a']\n[tool.hatch.envs.test]\ndependencies = ['mock']\n", "", "", "trio mock -e ."},
		{"[tool.pdm.dev-dependencies]\ntest = ['mock', '-e file:///a']\ndocs = ['sphinx']\n", "", "", "mock -e ."},
		{"[tool.rye]\ndev-dependencies = ['mock']\n", "", "", "mock -e ."},
		{"[tool.poetry.group.dev.dependencies]\nmock = '^4.0'\nown = {path = '../own'}\ntrio = {version = '*'}\n", "", "", "mock>=4.0 trio -e ."},
		{"", "tox.ini", "[testenv]\ndeps =\n    mock\n    py27: six\n    -rmore.txt\nextras = cli\n", "mock -e .[cli]"},
		{"", "tox.ini", "[base]\r\ndeps = mock\r\n[testenv]\r\ndeps = -r{toxinidir}/more.txt\r\n    {[base]deps}\r\n    six{env:SIX}\r\n", "mock -e ."},
		{"", "tox.toml", "[env_run_base]\ndeps = ['mock']\nextras = ['cli']\n", "mock -e .[cli]"},
		{"[tool.hatch.envs.default.env-vars]\nPIP_INDEX_URL = 'https://example.test'\n", "", "", ""},
	} {
		files := fstest.MapFS{"pyproject.toml": {Data: []byte("[project]\nname = 'cart'\n" + c.pyproject)}}
		if c.file != "" {
			files[c.file] = &fstest.MapFile{Data: []byte(c.text)}
		}
		tree := install.NewTree(files)
		p := pythonProject{tree: tree, dir: ".", entries: readEntries(tree, ".")}
		if got, err := p.pipArguments(); strings.ReplaceAll(got, "'", "") != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%s%s: got %q and %v, want %q", c.pyproject, c.text, got, err, c.want)
		}
	}
}
