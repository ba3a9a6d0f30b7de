package toolbox

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	sandboxsecret "github.com/tenon/tenon/internal/sandbox/secret"
	"github.com/tenon/tenon/internal/tool"
)

func TestSearchGivesLinesOfContext(t *testing.T) {
	b := newFixture(t, files{"a": "1\r\nhit\r\n3\r\nhit\r\nhit\r\n6\r\n7\r\n8\r\nhit", "b": "hit\n" + secret + "\n"})
	b.call(tool.Search, arguments{"pattern": "hit", "context": 1}).
		is("a-1-1\na:2:hit\na-3-3\na:4:hit\na:5:hit\na-6-6\n--\na-8-8\na:9:hit\n--\nb:1:hit\nb-2-[hidden]")

	b.put("c", strings.Repeat(strings.Repeat("x", 20_000)+"\nfar\n", 30))
	b.limit = tool.MinLimit
	b.call(tool.Search, arguments{"pattern": "far", "context": 500}).ok("c:2:far", "of 30 matching lines")
}

func TestContextShowsNoLineOfAPrivateKey(t *testing.T) {
	line := strings.Repeat("QUj7", 16)
	key := "-----BEGIN " + "PRIVATE KEY-----\n" + strings.Repeat(line+"\n", 5) + "-----END PRIVATE KEY-----\n"
	b := newFixture(t, files{"a": key + "hit\n"}, func(o *Options) {
		o.Mask = func(text string) string { return sandboxsecret.NewMasker(sandboxsecret.Tokens(text)...).Mask(text) }
	})
	if out := b.call(tool.Search, arguments{"pattern": "hit", "context": 3}).ok("a-5-"); strings.Contains(out.Text, line) {
		t.Error(out.Text)
	}
}

func TestReadFileShowsPictures(t *testing.T) {
	picture := func(width int) string {
		var data bytes.Buffer
		_ = png.Encode(&data, image.NewGray(image.Rect(0, 0, width, 2)))
		return data.String()
	}
	b := newFixture(t, files{"shot": picture(3), "wide.png": picture(9000), "cut.png": picture(3)[:45], "a.gif": "GIF89a\x00"})
	if out := b.read("shot").ok("PNG image, 3 by 2 pixels"); len(out.Images) != 1 || out.Images[0].MediaType != "image/png" {
		t.Errorf("got %+v", out.Images)
	}
	b.read("wide.png").fails("9000 by 2", "Scale a copy down")
	b.read("cut.png").fails("too damaged")
	b.read("a.gif").fails("convert it to PNG")
	b.edit("shot", "a", "b").fails("this is an image")
}

func TestDependenciesCanBeReadAndNothingElseOutside(t *testing.T) {
	installed := []string{
		"go/pkg/mod/example.org/a@v1.2.0/a.go", "sdk/go/src/fmt/print.go", "env/lib/python3.12/site-packages/credentials/a.py", "py/lib/python3.12/os.py",
		"web/node_modules/a/a.js", ".cargo/registry/src/index/a-1.0/lib.rs", "ruby/gems/a-1.0/a.rb", "repo/.agents/skills/a/SKILL.md",
	}
	refused := []string{
		"notes.txt", "web/main.js", "env/pyvenv.cfg", "work/src/a.go", "work/a@v2/a.go", "work/site-packages/a.py", "work/gems/a.rb", ".cargo/credentials.toml", "repo/other/a",
		"web/node_modules/a/.env", "web/node_modules/a/.git/config", "web/node_modules/hidden/a.js", ".agents/skills/a/SKILL.md",
	}
	home := newFixture(t, files{
		"go/pkg/mod/cache/download/a": "", "sdk/go/src/runtime/proc.go": "", "sdk/go/pkg/tool/a": "", "py/lib/python3.12/json/__init__.py": "",
		".cargo/registry/index/a": "", "ruby/specifications/a": "", "repo/.git/HEAD": "", "repo/app/a": "",
	})
	for _, name := range append(refused, installed...) {
		home.put(name, "text\n")
	}
	b := newFixture(t, nil, listing("a"), func(o *Options) {
		o.Dir = home.path("repo/app")
		o.Hides = func(path string) (string, bool) {
			return "It is hidden.", strings.Contains(path, "node_modules/hidden")
		}
	})
	for _, name := range installed {
		path := home.path(name)
		b.read(path).is("1\ttext")
		b.call(tool.ListDir, arguments{"path": filepath.Dir(path)}).ok(filepath.Base(path))
		b.call(tool.Search, arguments{"path": filepath.Dir(path), "pattern": "text", "context": 1}).is(path + ":1:text")
		b.write(path, "x").fails("outside the workspace")
		b.call(tool.SubmitOutput, arguments{"content": "x", "artifacts": []string{path}}).fails("outside the workspace")
	}
	for _, name := range refused {
		b.read(home.path(name)).fails()
	}
	b.read("../.agents/skills/a/SKILL.md").is("1\ttext")
	b.call(tool.Search, arguments{"path": home.path("web/node_modules"), "pattern": "text"}).is(home.path("web/node_modules/a/a.js") + ":1:text")

	b.must(os.Symlink(home.path("web/node_modules"), b.path("node_modules")))
	b.must(os.Symlink(home.path("notes.txt"), home.path("web/node_modules/linked")))
	b.read("node_modules/a/a.js").is("1\ttext")
	b.read("node_modules/linked").fails("outside the workspace")
	if root, err := openWithoutLinks(b.path("node_modules")); err == nil {
		root.Close()
		t.Error("a link was followed")
	}
}
