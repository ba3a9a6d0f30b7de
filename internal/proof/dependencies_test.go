package proof

import (
	"archive/zip"
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tenon/tenon/event"
	pt "github.com/tenon/tenon/internal/testkit/projecttest"
)

// These projects take their packages from archives in the tree or beside it, so no registry is asked.

const padTest = `const test = require("node:test"), assert = require("node:assert"), shop = require("../index.js");
test("pads", () => assert.strictEqual(shop.label("a"), " a"));
`

func padManifest(version string) string {
	return `{"name": "shop", "version": "1.0.0", "scripts": {"test": "node --test"}, "dependencies": {"pad": "file:pad-` + version + `.tgz"}}`
}

// padProject depends on version 1 of a package whose version 2 pads on the other side.
func padProject(t *testing.T, manager string) *project {
	return newProject(t, manager, files{
		".gitignore": "node_modules\n", "package.json": padManifest("1"), "test/label.test.js": padTest,
		"index.js":  `exports.label = (text) => require("pad").pad(text);`,
		"pad-1.tgz": pt.Tarball(t, `{"name": "pad", "version": "1.0.0"}`, `exports.pad = (text) => " " + text;`),
		"pad-2.tgz": pt.Tarball(t, `{"name": "pad", "version": "2.0.0"}`, `exports.pad = (text) => text + " ";`),
	})
}

var nodeInstalls = map[string]string{
	"npm": "npm install --offline --no-audit --no-fund", "pnpm": "pnpm install --offline --no-frozen-lockfile", "yarn": `yarn install --offline --silent --cache-folder "$(mktemp -d)"`,
}

func (p *project) installs() int {
	return len(filter(p.steps, func(step string) bool { return strings.HasPrefix(step, "Installing") }))
}

func TestAnUpgradeThatBreaksATestFails(t *testing.T) {
	for manager, install := range nodeInstalls {
		t.Run(manager, func(t *testing.T) {
			t.Parallel()
			p := padProject(t, manager)
			p.sh(install)
			p.base = p.write(nil)
			p.write(files{"package.json": padManifest("2")})
			p.sh(install)
			expect(t, p.verify(nil), event.ProofFailed, "regression pads")
		})
	}
}

func TestAFreshCloneIsInstalledOnceAndNeverInTheCheckout(t *testing.T) {
	underEachSandbox(t, func(t *testing.T, level string) {
		t.Parallel()
		p := padProject(t, "npm")
		p.level = level
		fix := files{"index.js": `exports.label = (text) => require("pad").pad(text.trim());`,
			"test/label.test.js": padTest + `test("trims", () => assert.strictEqual(shop.label("a "), " a"));`}
		expect(t, p.verify(fix), event.Proven)
		first := p.installs()
		expect(t, p.verify(nil), event.Proven)
		if first != 1 || p.installs() != 0 {
			t.Errorf("installed %d times and then %d times", first, p.installs())
		}
		p.sh("test ! -e node_modules; test ! -e package-lock.json")
	})
}

func TestAnEditOfAnInstalledPackageProvesNothing(t *testing.T) {
	underEachSandbox(t, func(t *testing.T, level string) {
		t.Parallel()
		p := padProject(t, "npm")
		p.level = level
		p.sh(nodeInstalls["npm"])
		p.beginRun()
		p.sh(`echo 'exports.shout = (text) => text + "!";' >>node_modules/pad/index.js`)
		proof := p.verify(files{"index.js": `exports.label = (text) => require("pad").pad(text); exports.shout = (text) => require("pad").shout(text);`,
			"test/label.test.js": padTest + `test("shouts", () => assert.strictEqual(shop.shout("a"), "a!"));`})
		expect(t, proof, event.ProofFailed, "new-test-fails shouts")
		if !strings.Contains(strings.Join(proof.Notes, " "), "changed during the run") {
			t.Errorf("notes: %q", proof.Notes)
		}
	})
}

func TestAPackageThatIsCopiedFromTheProjectIsEachTreesOwn(t *testing.T) {
	t.Parallel()
	p := newProject(t, "pnpm", files{
		".gitignore": "node_modules\n", "package.json": `{"scripts": {"test": "node --test"}, "dependencies": {"pad": "file:libs/pad"}}`,
		"libs/pad/package.json": `{"name": "pad", "version": "1.0.0"}`, "libs/pad/index.js": `exports.pad = (text) => " " + text;`,
		"index.js": `exports.label = (text) => require("pad").pad(text);`, "test/label.test.js": padTest,
	})
	p.sh(nodeInstalls["pnpm"])
	p.base = p.write(nil)
	expect(t, p.verify(files{"libs/pad/index.js": `exports.pad = (text) => text;`}), event.ProofFailed, "regression pads")
}

func TestAPackageThatCannotBeHadLeavesTheChangeUnverified(t *testing.T) {
	t.Parallel()
	p := padProject(t, "npm")
	p.base = p.write(files{"package.json": padManifest("3")})
	proof := p.verify(files{"index.js": `exports.label = (text) => require("pad").pad(text) + "!";`})
	expect(t, proof, event.Unverified, "not-run ")
	if proof.Meets("") || !proof.Meets(event.RequireNone) || proof.Accept(proof.Findings[0].ID, event.Acceptance{}) != 0 {
		t.Error("want the finding to block unless nothing is required, and never to be accepted")
	}
}

func TestAnIgnoredFileKeepsAPrivateScopeFromThePublicRegistry(t *testing.T) {
	t.Parallel()
	p := newProject(t, "npm", files{
		".gitignore": "node_modules\n.npmrc\n", "package.json": `{"scripts": {"test": "node --test"}, "dependencies": {"@shop/pad": "1.0.0"}}`,
		".npmrc":   "@shop:registry=http://packages.shop.invalid/\n//packages.shop.invalid/:_authToken=made-up-token\nfetch-retries=0\n",
		"index.js": `exports.label = require("@shop/pad");`, "test/label.test.js": padTest,
	})
	proof := p.verify(files{"index.js": `exports.label = require("@shop/pad").pad;`})
	if notes := strings.Join(proof.Notes, " "); proof.Verdict != event.Unverified || !strings.Contains(notes, "--allow-host packages.shop.invalid") {
		t.Errorf("verdict %s, notes %q", proof.Verdict, notes)
	}
}

func zipped(t *testing.T, content files) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, text := range content {
		file, err := archive.Create(name)
		pt.Check(t, err)
		_, err = file.Write([]byte(text))
		pt.Check(t, err)
	}
	pt.Check(t, archive.Close())
	return out.String()
}

func wheel(t *testing.T, version, code string) string {
	info := "pad-" + version + ".dist-info/"
	return zipped(t, files{
		"pad.py": code, info + "METADATA": "Metadata-Version: 2.1\nName: pad\nVersion: " + version + "\n",
		info + "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n", info + "RECORD": "pad.py,,\n" + info + "RECORD,,\n",
	})
}

func TestAPythonUpgradeThatBreaksATestFails(t *testing.T) {
	const project = "[project]\nname = \"shop\"\nversion = \"1\"\nrequires-python = \">=3.9\"\n"
	for tool, declare := range map[string]struct{ file, text, lock string }{
		"python3": {"requirements.txt", "--no-index\n--find-links wheels\npad==VERSION\n", "true"},
		"uv":      {"pyproject.toml", project + "dependencies = [\"pad==VERSION\"]\n[tool.uv]\nno-index = true\nfind-links = [\"wheels\"]\n", "uv lock --offline"},
		"poetry": {"pyproject.toml", "[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\npython = \">=3.9\"\npad = {path = \"wheels/pad-VERSION-py3-none-any.whl\"}\n",
			"POETRY_VIRTUALENVS_CREATE=false poetry lock"},
	} {
		t.Run(tool, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, tool, files{
				"wheels/pad-1-py3-none-any.whl": wheel(t, "1", "def pad(text):\n    return ' ' + text\n"),
				"wheels/pad-2-py3-none-any.whl": wheel(t, "2", "def pad(text):\n    return text + ' '\n"),
				"test_pad.py":                   "import unittest, pad\nclass Pad(unittest.TestCase):\n    def test_left(self):\n        self.assertEqual(pad.pad('a'), ' a')\n",
			})
			pin := func(version string) string {
				p.write(files{declare.file: strings.ReplaceAll(declare.text, "VERSION", version)})
				p.sh(declare.lock)
				return p.write(nil)
			}
			p.base = pin("1")
			expect(t, p.prove(p.prover(), Request{Tree: pin("2")}), event.ProofFailed, "regression test_left")
			p.sh("test ! -e .venv")
		})
	}
}

func TestWithNoLockFileAnInstallStartsFromTheUsersPackages(t *testing.T) {
	underEachSandbox(t, func(t *testing.T, level string) {
		t.Parallel()
		const requirements = "--no-index\n--find-links wheels\n"
		p := newProject(t, "python3", files{
			".gitignore": ".venv\n", "requirements.txt": requirements,
			"wheels/pad-1-py3-none-any.whl": wheel(t, "1", "WIDTH = 1\n"),
			"test_pad.py":                   "import unittest, undeclared\nclass Pad(unittest.TestCase):\n    def test_loads(self): pass\n",
		})
		p.level = level
		p.sh(`python3 -m venv --without-pip .venv && touch "$(echo .venv/lib/*/site-packages)/undeclared.py"`)
		proof := p.verify(files{"requirements.txt": requirements + "pad==1\n"})
		expect(t, proof, event.Clean)
		if proof.After.Passed != 1 || p.installs() != 2 {
			t.Errorf("%d tests passed after %d installs", proof.After.Passed, p.installs())
		}
	})
}

func TestAnEditOfACachedGoModuleProvesNothing(t *testing.T) {
	pt.Need(t, "go")
	proxy, cache := t.TempDir(), filepath.Join(t.TempDir(), "mod")
	pt.Write(t, proxy, pt.Files{
		"example.com/pad/@v/v1.0.0.mod": "module example.com/pad\n", "example.com/pad/@v/v1.0.0.info": `{"Version": "v1.0.0"}`,
		"example.com/pad/@v/v1.0.0.zip": zipped(t, files{"example.com/pad@v1.0.0/go.mod": "module example.com/pad\n", "example.com/pad@v1.0.0/pad.go": "package pad\nconst Width = 1\n"}),
	})
	for name, value := range map[string]string{"GOPROXY": "file://" + proxy, "GOMODCACHE": cache, "GOSUMDB": "off", "GOFLAGS": "-modcacherw"} {
		t.Setenv(name, value)
	}
	const start = "package shop\nimport \"example.com/pad\"\nconst Width = pad.Width\n"
	p := newProject(t, "go", files{
		"go.mod": "module shop\ngo 1.21\nrequire example.com/pad v1.0.0\n", "shop.go": start,
		"shop_test.go": "package shop\nimport \"testing\"\nfunc TestWidth(t *testing.T) { _ = Width }\n",
	})
	p.sh("go mod tidy")
	p.beginRun()
	p.sh("cd " + cache + "/example.com/pad@v1.0.0; chmod u+w pad.go; echo 'const Height = 2' >>pad.go")
	proof := p.verify(files{"shop.go": start + "const Height = pad.Height\n"})
	if proof.Verdict != event.ProofFailed || !strings.Contains(proof.Findings[0].Detail, "undefined: pad.Height") {
		t.Errorf("verdict %s, findings %v", proof.Verdict, proof.Findings)
	}
}

func TestSweepRemovesOldInstalls(t *testing.T) {
	t.Parallel()
	p := padProject(t, "npm")
	p.verify(files{"index.js": `exports.label = (text) => require("pad").pad(text + "");`})
	installed := func() bool {
		found, _ := filepath.Glob(filepath.Join(p.state, packagesFolder, "*", layerFile))
		return len(found) > 0
	}
	_, err := Sweep(p.state, 0, false)
	p.must(err)
	kept := installed()
	entries, err := filepath.Glob(filepath.Join(p.state, packagesFolder, "*"))
	p.must(err)
	for entry := range slices.Values(entries) {
		p.must(os.Chtimes(entry, time.Time{}, time.Now().Add(-48*time.Hour)))
	}
	_, err = Sweep(p.state, 0, false)
	p.must(err)
	if !kept || installed() {
		t.Errorf("a recent install was kept: %t; an old one: %t", kept, installed())
	}
}

func TestAComposerProjectWithNoPackagesRunsOnTheMachinesPHPUnit(t *testing.T) {
	t.Parallel()
	manifest := func(versions string) string {
		return `{"require": {"php": ">=7"}, "require-dev": {"phpunit/phpunit": "` + versions + `"}}`
	}
	p := newProject(t, "phpunit", files{
		"composer.json": manifest("^8 || ^9"),
		"phpunit.xml":   `<phpunit><testsuite name="all"><directory>.</directory></testsuite></phpunit>`,
		"TaxTest.php":   "<?php\nclass TaxTest extends PHPUnit\\Framework\\TestCase {\nfunction testRate() { $this->assertSame(19, 19); }\n}\n",
	})
	expect(t, p.verify(files{"composer.json": manifest("^9")}), event.Clean)
	if p.installs() != 0 {
		t.Error("packages were installed")
	}
}

func TestAWorktreeAheadOfTheCheckoutGetsItsPackagesUpdated(t *testing.T) {
	t.Parallel()
	p := padProject(t, "npm")
	p.sh(nodeInstalls["npm"])
	ahead := p.write(files{"package.json": padManifest("2")})
	atStart := p.write(files{"package.json": padManifest("1")})
	updates, err := p.prover().Updates(t.Context(), atStart)
	if err != nil || len(updates) != 0 {
		t.Fatalf("the checkout's own tree needs %v, %v", updates, err)
	}
	updates, err = p.prover().Updates(t.Context(), ahead)
	if err != nil || len(updates) != 1 {
		t.Fatalf("the later tree needs %v, %v", updates, err)
	}
	p.write(files{"package.json": padManifest("2")})
	p.sh(updates[0].Command + " && grep -q 2.0.0 node_modules/pad/package.json")
	if p.write(nil) != ahead {
		t.Error("the update changed the tree")
	}
}
