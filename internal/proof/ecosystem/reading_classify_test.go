package ecosystem

import (
	"path"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/proof/source"
)

func TestClassifyByPath(t *testing.T) {
	for want, files := range map[source.Role]string{
		source.Code: "latest.go contest.py attestation/sign.go src/protest.ts src/main/java/a/test/Load.java src/main/java/ABTest.java " +
			"src/lib.rs docs/gen.go prompts/work.md api/spec/openapi.yaml app/fixtures/teams.py models/net.pth tsconfig.json",
		source.Test: "a/b_test.go test_a.py pkg/a_test.py app/tests.py src/a.test.tsx a.spec.js test/a.js a-test.js cart_test.sh src/__tests__/a.ts tests/api.rs " +
			"src/a/tests.rs src/test/java/a/CartTest.java src/integrationTest/kotlin/CartIT.kt a.bats spec/a_spec.rb tests/unittest/test_a.py",
		source.Fixture: "a/testdata/in.go testdata/m/go.mod src/__snapshots__/a.snap tests/fixtures/p/package.json tests/helpers.py tests/common/mod.rs " +
			"src/__mocks__/fs.js out.golden src/test/resources/a.json src/test/java/Builder.java internal/testutil/a.go tests/expected.txt",
		source.Harness: "conftest.py tests/conftest.py pytest.ini tox.ini sitecustomize.py pytest.py unittest/__init__.py jest.config.ts vitest.setup.ts " +
			".mocharc.yml babel.config.js .cargo/config.toml Makefile .golangci.yml tenon.toml test/setup.js .mvn/maven.config scripts/test.sh run-tests.sh test/global-setup.ts",
		source.Dependency: "go.mod go.sum Cargo.lock a/pnpm-lock.yaml requirements-dev.txt requirements/test.txt vendor/a/a_test.go",
		source.Mixed:      "package.json a/pyproject.toml setup.cfg Cargo.toml pom.xml build.gradle.kts",
		source.Other:      "README.md LICENSE docs/use.md .github/workflows/ci.yml .gitignore tests/README.md",
	} {
		for file := range strings.FieldsSeq(files) {
			if got := Classify(file, nil); got != want {
				t.Errorf("%s is %s, want %s", file, got, want)
			}
		}
	}
}

func TestClassifyByContent(t *testing.T) {
	for _, c := range []struct {
		file, content string
		want          source.Role
	}{
		{"src/a.rs", "fn a() {}\n#[cfg(test)]\nmod tests {}", source.Mixed},
		{"src/a.rs", "/// ```\n/// a();\n/// ```\nfn a() {}", source.Mixed},
		{"src/a.rs", "/// ```text\n/// a\n/// ```\nconst A: &str = r#\"#[cfg(test)] mod t {}\"#;", source.Code},
		{"src/checks.rs", "#![cfg(test)]\nfn helper() {}", source.Test},
		{"a_test.go", "package a\nfunc TestMain(m *testing.M) { m.Run() }", source.Mixed},
		{"a_test.go", "package a\nfunc TestInit(t *testing.T) { initialise() }", source.Test},
	} {
		if got := Classify(c.file, []byte(c.content)); got != c.want {
			t.Errorf("%q is %s, want %s", c.content, got, c.want)
		}
	}
}

func TestCovers(t *testing.T) {
	for _, c := range []struct {
		test, content, code string
		want                bool
	}{
		{"cart/a_test.go", "", "cart/b.go", true},
		{"e2e/a_test.go", "package a\nimport (\n\"example.com/shop/cart\"\n)", "cart/b.go", true},
		{"e2e/a_test.go", "package a\nvar s = \"shop/cart\"", "cart/b.go", false},
		{"tests/test_cart.py", "", "src/shop/cart.py", true},
		{"tests/test_a.py", "from shop.cart import total\n", "src/shop/cart.py", true},
		{"tests/test_a.py", "from shop import tax, cart\n", "src/shop/cart.py", true},
		{"tests/test_a.py", "from golf.cart import wheel\ncart = 1\n", "src/shop/cart.py", false},
		{"test/a.test.ts", "import { a } from '../src/cart/index.js'", "src/cart/index.ts", true},
		{"test/a.test.js", "const a = require('../lib/cart')", "src/cart.js", false},
		{"tests/a.rs", "use shop::cart::total;", "src/cart.rs", true},
		{"tests/a.rs", "use shop::total;", "src/lib.rs", true},
		{"src/test/java/ATest.java", "class ATest { Cart c; }", "src/main/java/Cart.java", true},
		{"test/a.bats", "source ./lib/cart.sh", "lib/cart.sh", true},
		{"tests/test_cart.py", "", "cart.js", false},
	} {
		if got := Covers(c.test, []byte(c.content), c.code); got != c.want {
			t.Errorf("Covers(%s, %q, %s) = %v", c.test, c.content, c.code, got)
		}
		if got := Covers(c.test, []byte(c.content), "far/away"+path.Ext(c.code), c.code, "far/away.txt"); got != c.want {
			t.Errorf("among other files, Covers(%s, %q, %s) = %v", c.test, c.content, c.code, got)
		}
	}
}
