package web

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestLinkPutsEachModuleOnceAndBeforeItsUsers(t *testing.T) {
	script, err := link(fstest.MapFS{
		"static/a.js": {Data: []byte("import { b } from \"./b.js\";\r\nimport { c } from \"./c.js\";\r\nb(c);\r\n")},
		"static/b.js": {Data: []byte("import { c } from \"./c.js\";\nexport function b() {}\n")},
		"static/c.js": {Data: []byte("export const c = 1;\n")},
	}, "a.js")
	want := `const modules = {};
modules["c.js"] = (() => {
const c = 1;
return { c };
})();
modules["b.js"] = (() => {
const { c } = modules["c.js"];
function b() {}
return { b };
})();
modules["a.js"] = (() => {
const { b } = modules["b.js"];
const { c } = modules["c.js"];
b(c);
return {  };
})();
`
	if err != nil || script != want {
		t.Errorf("%v, and got:\n%s", err, script)
	}
}

func TestLinkRefusesWhatItCannotKeepTheMeaningOf(t *testing.T) {
	for source, want := range map[string]string{
		`import { a } from "./a.js";`:      "imports itself",
		`import { b } from "./b.js";`:      "does not exist",
		`import { b as c } from "./b.js";`: "cannot be linked",
		`export default 1;`:                "cannot be linked",
		`export let n = 1;`:                "cannot be linked",
		`const end = "</SCRIPT>";`:         "break out",
	} {
		if _, err := link(fstest.MapFS{"static/a.js": {Data: []byte(source + "\n")}}, "a.js"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", source, err, want)
		}
	}
}
