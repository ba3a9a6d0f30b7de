package ecosystem

import (
	"maps"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tenon/tenon/internal/ecosystem/mutant"
)

func TestImportersAreAllThatMayRunAFile(t *testing.T) {
	const inDoubt = "?"
	type texts = map[string]string
	python := texts{
		"shop/__init__.py": "", "shop/tax.py": "", "shop/cart.py": "from . import tax\n", "shop/mail.py": "# no tax here\n",
		"tests/test_cart.py": "from shop.cart import add\n", "tests/test_mail.py": "from shop import mail\n",
	}
	script := texts{
		"package.json": "{}", "src/tax.ts": "", "src/cart.ts": "import { rate } from './tax.js'\n",
		"a.test.ts": "import { add } from './src/cart'\n", "b.test.ts": "const tax = 1\n",
	}
	java := texts{
		"src/main/java/Tax.java": "class Tax {}", "src/main/java/Cart.java": "class Cart { Tax t; }",
		"src/test/java/ATest.java": "class ATest { Cart c; }", "src/test/java/BTest.java": "class BTest { /* Tax */ }",
	}
	for _, c := range []struct {
		name          string
		project, more texts
		changed, want string
	}{
		{"through another module", python, nil, "shop/tax.py", "shop/cart.py shop/tax.py tests/test_cart.py"},
		{"through the package", python, texts{"shop/__init__.py": "from .tax import rate\n"}, "shop/tax.py",
			"shop/__init__.py shop/cart.py shop/mail.py shop/tax.py tests/test_cart.py tests/test_mail.py"},
		{"by a program", python, texts{"tests/test_cli.py": "import subprocess\n"}, "shop/cart.py", "shop/cart.py tests/test_cart.py tests/test_cli.py"},
		{"as text", python, texts{"tests/test_text.py": "open('shop/cart.py')\n"}, "shop/cart.py", "shop/cart.py tests/test_cart.py tests/test_text.py"},
		{"a document", python, texts{"README.md": "", "tests/test_docs.py": "open('README.md')\n"}, "README.md", "tests/test_docs.py"},
		{"through the harness", python, texts{"conftest.py": "pytest_plugins = ['shop.cart']\n"}, "shop/tax.py", inDoubt},
		{"a harness that starts programs", python, texts{"conftest.py": "import subprocess\n"}, "shop/tax.py", inDoubt},
		{"data", python, texts{"shop/rates.json": "{}"}, "shop/rates.json", inDoubt},
		{"a script", script, nil, "src/tax.ts", "a.test.ts src/cart.ts src/tax.ts"},
		{"by an alias", script, texts{"c.test.ts": "import '@app/cart'\n"}, "src/cart.ts", "a.test.ts c.test.ts src/cart.ts"},
		{"by a computed name", script, texts{"c.test.ts": "require('./src/' + name)\n"}, "src/cart.ts", "a.test.ts c.test.ts src/cart.ts"},
		{"by the package's name", script, texts{"package.json": `{"main": "dist/index.js"}`, "src/index.ts": "export * from './tax'\n"}, "src/tax.ts", inDoubt},
		{"through a component", script, texts{"src/Till.vue": "import './cart'\n"}, "src/tax.ts", inDoubt},
		{"a class", java, nil, "src/main/java/Tax.java", "src/main/java/Cart.java src/main/java/Tax.java src/test/java/ATest.java"},
		{"a second class", java, texts{"src/main/java/Tax.java": "class Tax {}\nclass Rate {}"}, "src/main/java/Tax.java", inDoubt},
		{"another language", texts{"lib/tax.rb": ""}, nil, "lib/tax.rb", inDoubt},
	} {
		all := maps.Clone(c.project)
		maps.Copy(all, c.more)
		tree := fstest.MapFS{}
		for name, text := range all {
			tree[name] = &fstest.MapFile{Data: []byte(text)}
		}
		got := inDoubt
		if files, ok := Importers(tree, []string{c.changed}); ok {
			got = strings.Join(files, " ")
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestAChangeIsConfinedOnlyIfProbesSeeAllOfIt(t *testing.T) {
	before := map[string]string{
		"a.py": "import os\n\nRATE = 19\n\n\n@cached\ndef tax(amount, rate=1):\n    \"\"\"Old.\"\"\"\n    return 0\n\n\ndef other():\n    return 1\n",
		"a.go": "package a\n\nimport (\n\t\"os\"\n)\n\nvar rate = 19\n\nfunc Tax(amount int) int { return 0 }\n",
		"a.js": "const rates = [7, 19];\nfunction tax(amount) {\n  return 0;\n}\n",
	}
	for _, c := range []struct {
		file, from, to string
		want           bool
	}{
		{"a.py", "", "", true},
		{"a.py", "Old.", "New.", true},
		{"a.py", "import os\n", "import os\nimport re\n", true},
		{"a.py", "def other", "def more(x):\n    return x\n\n\ndef other", true},
		{"a.py", "import os", "import posix as os", false},
		{"a.py", "import os", "import os, re", true},
		{"a.py", "import os", "import re", false},
		{"a.py", "19", "7", false},
		{"a.py", "rate=1", "rate=2", false},
		{"a.py", "@cached\n", "", false},
		{"a.py", "\n\ndef other():\n    return 1\n", "", false},
		{"a.go", "\t\"os\"\n", "\t\"fmt\"\n\t\"os\"\n", true},
		{"a.go", "var rate", "func more() int {\n\treturn 1\n}\n\nvar rate", true},
		{"a.go", "amount int", "amount int8", false},
		{"a.js", "", "", true},
		{"a.js", "7, ", "", false},
	} {
		after := strings.Replace(strings.Replace(before[c.file], "return 0", "return 38", 1), c.from, c.to, 1)
		r := mutant.Revision{Old: Dialects().Read(c.file, []byte(before[c.file])), New: Dialects().Read(c.file, []byte(after))}
		if got := r.IsConfinedTo(mutant.Changes([]mutant.Revision{r})); got != c.want {
			t.Errorf("%s with %q made %q: confined is %v", c.file, c.from, c.to, got)
		}
	}
}
