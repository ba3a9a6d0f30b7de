package ecosystem

import (
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

func TestClassifyByPath(t *testing.T) {
	for want, files := range map[source.Role]string{
		source.Code: "latest.go contest.py attestation/sign.go src/protest.ts src/main/java/a/test/Load.java src/main/java/ABTest.java " +
			"src/lib.rs docs/gen.go prompts/work.md api/spec/openapi.yaml app/fixtures/teams.py models/net.pth tsconfig.json " +
			"src/templates/mail.md app/static/logo.png crates/core/flags/doc/help.1 scripts/release history.py src/changelog/a.txt",
		source.Test: "a/b_test.go test_a.py pkg/a_test.py app/tests.py src/a.test.tsx a.spec.js test/a.js a-test.js cart_test.sh src/__tests__/a.ts tests/api.rs " +
			"src/a/tests.rs src/test/java/a/CartTest.java src/integrationTest/kotlin/CartIT.kt a.bats spec/a_spec.rb tests/unittest/test_a.py",
		source.Fixture: "a/testdata/in.go testdata/m/go.mod src/__snapshots__/a.snap tests/fixtures/p/package.json tests/helpers.py tests/common/mod.rs " +
			"src/__mocks__/fs.js out.golden src/test/resources/a.json src/test/java/Builder.java internal/testutil/a.go tests/expected.txt " +
			"tests/data/CHANGELOG.md tests/docs/a.html",
		source.Harness: "conftest.py tests/conftest.py pytest.ini tox.ini sitecustomize.py pytest.py unittest/__init__.py jest.config.ts vitest.setup.ts " +
			".mocharc.yml babel.config.js .cargo/config.toml Makefile .golangci.yml tenon.toml test/setup.js .mvn/maven.config scripts/test.sh run-tests.sh test/global-setup.ts",
		source.Dependency: "go.mod go.sum Cargo.lock a/pnpm-lock.yaml requirements-dev.txt requirements/test.txt vendor/a/a_test.go .gitmodules docs/requirements.txt",
		source.Mixed:      "package.json a/pyproject.toml setup.cfg Cargo.toml pom.xml build.gradle.kts",
		source.Other: "README.md LICENSE docs/use.md .github/workflows/ci.yml .gitignore tests/README.md " +
			"HISTORY.rst CHANGES.txt NEWS license .changeset/red-fox.md changelog.d/12.bugfix docs/_static/a.css docs/_static/a.js docs/conf.py docs/Makefile " +
			".pre-commit-config.yaml .circleci/config.yml packages/x/README.md packages/x/docs/a.html src/cart/CHANGELOG.md media/logo.svg site/content/a.md",
	} {
		for file := range strings.FieldsSeq(files) {
			if got := Classify(file, nil); got != want {
				t.Errorf("%s is %s, want %s", file, got, want)
			}
		}
	}
}

func BenchmarkClassify(b *testing.B) {
	files := strings.Fields("internal/shop/cart/total.go src/main/java/a/b/Cart.java packages/web/src/a.test.tsx tests/unit/test_cart.py docs/guide/use.md")
	for i := 0; b.Loop(); i++ {
		Classify(files[i%len(files)], nil)
	}
}

func TestLockFiles(t *testing.T) {
	const locks = "go.sum a/go.work.sum yarn.lock package-lock.json npm-shrinkwrap.json pnpm-lock.yaml bun.lockb uv.lock Cargo.lock " +
		"gradle.lockfile buildscript-gradle.lockfile Gemfile.lock gems.locked composer.lock flake.lock packages.lock.json Package.resolved"
	for file := range strings.FieldsSeq(locks) {
		if !IsLockFile(file) || !IsWrittenByPackageManager(file) || Classify(file, nil) != source.Dependency {
			t.Errorf("%s is not taken for a lock file", file)
		}
	}
	for file := range strings.FieldsSeq("go.mod go.work package.json Gemfile lock.go a.lock/b.txt") {
		if IsLockFile(file) || IsWrittenByPackageManager(file) != (file == "go.mod") {
			t.Errorf("%s: lock file %v, written by a package manager %v", file, IsLockFile(file), IsWrittenByPackageManager(file))
		}
	}
}

func TestFilesThatNamePaths(t *testing.T) {
	for file := range strings.FieldsSeq("go.work a/Cargo.toml tsconfig.json requirements.txt settings.gradle.kts Gemfile composer.json mix.exs") {
		if !MayNamePaths(file) || RecordsPaths(file) {
			t.Errorf("%s is not taken for a manifest alone", file)
		}
	}
	for file := range strings.FieldsSeq("env/bin/pytest env/Scripts/a.exe node_modules/.bin/jest node_modules/.modules.yaml env/pyvenv.cfg lib/__editable__a.py lib/a.pth") {
		if !RecordsPaths(file) || MayNamePaths(file) {
			t.Errorf("%s is not taken for an installer's record alone", file)
		}
	}
}
