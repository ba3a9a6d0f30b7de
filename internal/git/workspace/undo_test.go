package workspace

import (
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// disk describes everything in the project but the top .git, with no code of the package.
func (f *fixture) disk() map[string]string {
	state := map[string]string{}
	check(f.t, filepath.Walk(f.dir, func(path string, info fs.FileInfo, err error) error {
		name := strings.TrimPrefix(path, f.dir+"/")
		switch {
		case name == ".git":
			return fs.SkipDir
		case err != nil || path == f.dir:
		case info.IsDir():
			state[name] = "folder"
		case info.Mode()&fs.ModeSymlink != 0:
			target, _ := os.Readlink(path)
			state[name] = "link to " + target
		default:
			data, _ := os.ReadFile(path)
			state[name] = fmt.Sprintf("%v %q", info.Mode(), data)
		}
		return err
	}))
	return state
}

func (f *fixture) status() string {
	return f.git("--no-optional-locks", "status", "--porcelain", "--ignored", "--untracked-files=all")
}

func (f *fixture) read(name string) string {
	f.t.Helper()
	data, err := os.ReadFile(f.path(name))
	check(f.t, err)
	return string(data)
}

func (f *fixture) record(w *Workspace) Moment {
	f.t.Helper()
	m, err := w.Record(f.t.Context())
	check(f.t, err)
	return m
}

// during records what work changes.
func (f *fixture) during(w *Workspace, work func()) Span {
	before := f.record(w)
	work()
	return Span{before, f.record(w)}
}

// plan works as an undo does: in a workspace of its own, which has only the recorded moments to go by.
func (f *fixture) plan(onClash OnClash, spans ...Span) (*Workspace, Moment, *Reversal) {
	f.t.Helper()
	w, last := f.open(), spans[len(spans)-1].After
	for _, m := range []Moment{spans[0].Before, last} {
		check(f.t, w.Keep(f.t.Context(), m.Tree))
		check(f.t, w.KeepIgnored(f.t.Context(), m.Ignored))
	}
	now := f.record(w)
	plan, err := w.PlanReversal(f.t.Context(), spans, now, onClash)
	check(f.t, err)
	return w, now, plan
}

// undo returns the plan that it carried out, and the span that undoes the undo.
func (f *fixture) undo(onClash OnClash, spans ...Span) (*Reversal, Span) {
	f.t.Helper()
	w, now, plan := f.plan(onClash, spans...)
	equal(f.t, "clashes", plan.Clashes, nil)
	f.reverse(w, plan)
	return plan, Span{now, plan.Result}
}

func (f *fixture) reverse(w *Workspace, plan *Reversal) {
	f.t.Helper()
	left, err := w.Reverse(f.t.Context(), plan)
	check(f.t, err)
	equal(f.t, "files that moved on", left, nil)
}

func remarkPaths(remarks []Remark) (list []string) {
	for _, r := range remarks {
		list = append(list, r.Path)
	}
	return list
}

func TestUndoRestoresEveryByte(t *testing.T) {
	checks := flag.Lookup("rapid.checks").Value
	if os.Getenv("TENON_TEST_FULL") != "" {
		defer checks.Set(checks.String()) //nolint:errcheck // it is the flag's own value
		check(t, checks.Set("2000"))
	}
	rapid.Check(t, func(t *rapid.T) {
		f := dirtyRepo(t)
		f.polling = rapid.Bool().Draw(t, "polling")
		start, status, gitDir := f.disk(), f.status(), gitDirState(f)
		w := f.open()
		run := f.during(w, func() {
			for range rapid.IntRange(1, 4).Draw(t, "steps") {
				randomDamage(t, f, 6)
				f.snapshot(w)
			}
		})
		damaged := f.disk()
		later := files{"mine/notes.txt": "written after the run"}
		f.write(later)
		mine := f.disk()
		maps.DeleteFunc(mine, func(name, _ string) bool { return !strings.HasPrefix(name, "mine") })
		maps.Copy(start, mine)
		maps.Copy(damaged, mine)

		w, now, plan := f.plan(Refuse, run)
		equal(t, "clashes", plan.Clashes, nil)
		equal(t, "left", plan.Left, nil)
		f.reverse(w, cutShort(t, plan))
		f.reverse(f.open(), plan)
		equal(t, "the files after the undo", f.disk(), start)
		f.wantSound(w, plan.Result.Tree)

		_, redo := f.undo(Refuse, Span{now, plan.Result})
		equal(t, "the files after undoing the undo", f.disk(), damaged)
		f.undo(Refuse, redo)
		equal(t, "the files after the third undo", f.disk(), start)

		f.remove("mine")
		equal(t, "git status", f.status(), status)
		equal(t, "the user's git directory", gitDirState(f), gitDir)
	})
}

// dirtyRepo has committed, staged, half-staged, untracked and ignored files, and line endings that git would convert.
func dirtyRepo(t *rapid.T) *fixture {
	f := newRepo(t, files{
		".gitignore": "*.log\nout/\n", ".gitattributes": "* text=auto\n",
		"a/a": "one\r\ntwo\r\n", "a/é -x": "\x00\xff", "é -x/a/a": "", "a/b.log": "ignored", "out/a": "built",
	})
	f.commit()
	randomDamage(t, f, 5)
	f.git("add", "-A")
	f.remove("half")
	f.write(files{"half": "staged"})
	f.git("add", "-f", "half")
	f.write(files{"half": "staged, and more", "todo.txt": "untracked"})
	randomDamage(t, f, 5)
	return f
}

// randomDamage draws from few names, so that edits collide. One that the file system refuses is simply no edit.
func randomDamage(t *rapid.T, f *fixture, most int) {
	drawPath := func() string {
		names := rapid.SampledFrom([]string{"a", "é -x", "b.log", "out", "half", "new\nline"})
		path := filepath.Join(rapid.SliceOfN(names, 1, 3).Draw(t, "path")...)
		if link := obstacleAbove(f.dir, path); link != "" {
			path = link
		}
		return f.path(path)
	}
	for range rapid.IntRange(1, most).Draw(t, "edits") {
		path := drawPath()
		edit := rapid.SampledFrom([]string{"write", "remove", "rename", "chmod", "to file", "to folder", "to link", "empty folder", "ignore"}).Draw(t, "edit")
		if info, err := os.Lstat(path); strings.HasPrefix(edit, "to ") || edit == "write" && err == nil && !info.Mode().IsRegular() {
			check(t, os.RemoveAll(path))
		}
		switch edit {
		case "to folder":
			path = filepath.Join(path, "a")
			fallthrough
		case "write", "to file":
			_ = os.MkdirAll(filepath.Dir(path), 0o755)
			_ = os.WriteFile(path, rapid.SliceOfN(rapid.SampledFrom([]byte("a\r\n\x00\xff")), 0, 6).Draw(t, "content"), 0o644)
		case "remove":
			_ = os.RemoveAll(path)
		case "rename":
			_ = os.Rename(path, drawPath())
		case "chmod":
			if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
				check(t, os.Chmod(path, info.Mode()^0o111))
			}
		case "to link":
			_ = os.Symlink(rapid.SampledFrom([]string{"a", "nowhere", "."}).Draw(t, "target"), path)
		case "empty folder":
			_ = os.MkdirAll(path, 0o755)
		case "ignore":
			rules := rapid.SliceOfN(rapid.SampledFrom([]string{"*.log", "out/", "a", "/a/", "!a", "é*", "half", "*"}), 0, 3).Draw(t, "rules")
			f.write(files{".gitignore": strings.Join(rules, "\n")})
		}
	}
}

// cutShort gives the part of a plan that a killed process got through: some of the removals, or all and some writes.
func cutShort(t *rapid.T, plan *Reversal) *Reversal {
	data, err := json.Marshal(plan)
	check(t, err)
	var part Reversal
	check(t, json.Unmarshal(data, &part))
	var removals, writes []Reverted
	for _, file := range part.Files {
		if file.To == "" {
			removals = append(removals, file)
		} else {
			writes = append(writes, file)
		}
	}
	part.Files = append(removals, writes...)[:rapid.IntRange(0, len(plan.Files)).Draw(t, "files done")]
	return &part
}
