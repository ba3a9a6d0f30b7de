package toolbox

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/sandbox/proc"
	"github.com/tenon/tenon/internal/tool"
	"github.com/tenon/tenon/internal/tool/show"
)

func TestMain(m *testing.M) {
	proc.Init()
	m.Run()
}

const secret = "sk-dummy-0123456789abcdefghij"

func hideSecret(s string) string { return strings.ReplaceAll(s, secret, "[hidden]") }

type (
	files     map[string]string
	arguments map[string]any
)

// fixture is a Box on a fresh folder. Every call through it checks what holds for all results.
type fixture struct {
	testing.TB
	*Box
	dir   string
	limit int
}

func newFixture(t testing.TB, content files, adjust ...func(*Options)) *fixture {
	env := proc.CommandEnv(append(os.Environ(), "DUMMY_KEY="+secret), []string{"DUMMY_KEY"}, nil)
	o := Options{Dir: t.TempDir(), Shell: proc.NewShell(proc.ShellOptions{Env: env}), Mask: hideSecret}
	t.Cleanup(func() { o.Shell.Close() })
	for _, f := range adjust {
		f(&o)
	}
	b := &fixture{TB: t, Box: New(o), dir: o.Dir, limit: 10_000}
	for name, text := range content {
		b.put(name, text)
	}
	return b
}

func (b *fixture) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *fixture) path(name string) string { return filepath.Join(b.dir, name) }

func (b *fixture) put(name, text string) {
	b.Helper()
	b.must(os.MkdirAll(filepath.Dir(b.path(name)), 0o755))
	b.must(os.WriteFile(b.path(name), []byte(text), 0o644))
}

func (b *fixture) contains(name, want string) {
	b.Helper()
	if got, err := os.ReadFile(b.path(name)); err != nil || string(got) != want {
		b.Errorf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

func callOf(name string, a arguments) event.Call {
	raw, _ := json.Marshal(a)
	return event.Call{Name: name, Args: raw}
}

type result struct {
	tool.Outcome
	t testing.TB
}

func (b *fixture) call(name string, a arguments) result {
	b.Helper()
	out := b.Run(b.Context(), callOf(name, a), b.limit)
	if len(out.Text) > b.limit || !utf8.ValidString(out.Text) || strings.Contains(out.Text, secret[:6]) || strings.Contains(out.Text, secret[len(secret)-6:]) {
		b.Errorf("the result is too long (%d), not UTF-8, or shows part of a secret: %q", len(out.Text), out.Text)
	}
	return result{out, b.TB}
}

func (b *fixture) read(path string) result  { return b.call(tool.ReadFile, arguments{"path": path}) }
func (b *fixture) sh(command string) result { return b.call(tool.Bash, arguments{"command": command}) }

func (b *fixture) write(path, content string) result {
	return b.call(tool.WriteFile, arguments{"path": path, "content": content})
}

func (b *fixture) edit(path, before, after string) result {
	return b.call(tool.EditFile, arguments{"path": path, "old_str": before, "new_str": after})
}

func (r result) ok(parts ...string) result {
	r.t.Helper()
	return r.expect(false, parts)
}

func (r result) fails(parts ...string) result {
	r.t.Helper()
	return r.expect(true, parts)
}

func (r result) expect(failed bool, parts []string) result {
	r.t.Helper()
	if r.Failed != failed {
		r.t.Errorf("Failed is %v: %s", r.Failed, show.Clip(r.Text, 600))
	}
	for _, part := range parts {
		if !strings.Contains(r.Text, part) {
			r.t.Errorf("want %q in: %s", part, show.Clip(r.Text, 600))
		}
	}
	return r
}

func (r result) is(text string) {
	r.t.Helper()
	if r.Text != text {
		r.t.Errorf("got %q\nwant %q", show.Clip(r.Text, 600), text)
	}
}

func needProgram(t testing.TB, name string) {
	t.Helper()
	if _, err := exec.LookPath(name); err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
}

func TestSloppyArgumentsWork(t *testing.T) {
	b := newFixture(t, files{"a": "1\n2\n3\n"})
	b.call(tool.ReadFile, arguments{"path": "a", "offset": 2.0, "limit": " 20"}).is("2\t2\n3\t3")
	b.call(tool.ReadFile, arguments{"path": "./a", "offset": nil, "limit": ""}).is("1\t1\n2\t2\n3\t3")
	b.call(tool.EditFile, arguments{"path": "a", "old_str": 2, "new_str": 5, "replace_all": "False"}).ok()
	b.contains("a", "1\n5\n3\n")
	b.call(tool.ListDir, nil).is("a\t6 B")
	b.call("shell", arguments{"command": "echo hi", "description": "greet"}).ok("hi", "ignored: description")
}

func TestBadArgumentsNameTheFix(t *testing.T) {
	b := newFixture(t, files{"a": "1\n"})
	b.call(tool.ReadFile, arguments{"file_path": "a"}).fails(`"path" is missing`, "{path, offset?, limit?}", "file_path")
	b.call(tool.ReadFile, arguments{"path": "a", "limit": "many"}).fails(`"limit" must be a positive whole number`)
	b.call(tool.WriteFile, arguments{"path": "b", "content": []string{"x"}}).fails(`"content" must be a string`)
	b.call(tool.EditFile, arguments{"path": "a", "old_str": "1", "new_str": nil}).fails(`"new_str" is missing`)
	b.call(tool.Bash, arguments{"command": "rm a", "cwd": "sub"}).fails("cd FOLDER")
	b.call(tool.GiveUp, nil).fails("no such tool")
	result{b.Run(t.Context(), event.Call{Name: tool.Bash, Malformed: "ls"}, 1000), t}.fails("one JSON object")
	b.contains("a", "1\n")
}

func TestNothingIsDoneAfterCancellation(t *testing.T) {
	b := newFixture(t, files{"a": "old"})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	result{b.Run(ctx, callOf(tool.EditFile, arguments{"path": "a", "old_str": "old", "new_str": "new"}), 1000), t}.fails("not run")
	b.contains("a", "old")
}

func TestReadTextDecodesAndKeepsThePathRules(t *testing.T) {
	b := newFixture(t, files{"a": "\xff\xfeh\x00i\x00", "key": secret, "bin": "\x00"})
	for name, want := range map[string]string{"a": "hi", "key": "[hidden]"} {
		if text, err := b.ReadText(name); text != want || err != nil {
			t.Errorf("%s: got %q, %v", name, text, err)
		}
	}
	for name, missing := range map[string]bool{"none": true, "no/such": true, "a/b": true, "../a": false, "bin": false, ".": false} {
		if _, err := b.ReadText(name); err == nil || errors.Is(err, fs.ErrNotExist) != missing {
			t.Errorf("%s: got %v", name, err)
		}
	}
	b.write("a", "x").fails("not read")
}

func listing(names ...string) func(*Options) {
	return func(o *Options) { o.Files = func(context.Context) ([]string, error) { return names, nil } }
}
