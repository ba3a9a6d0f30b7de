package workspace

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/tenon/tenon/internal/files/stamp"
)

func (f *fixture) wantSaved(w *Workspace, saved, unsaved []string) string {
	f.t.Helper()
	tree, gotUnsaved, err := w.SaveIgnored(f.t.Context())
	check(f.t, err)
	equal(f.t, "saved", slices.Sorted(maps.Keys(treeContent(f, w, tree))), saved)
	equal(f.t, "unsaved", gotUnsaved, unsaved)
	return tree
}

// crowd fills a folder past MaxSavedFolderNames.
func (f *fixture) crowd(dir string) {
	content := files{}
	for i := range MaxSavedFolderNames + 1 {
		content[fmt.Sprintf("%s/p%d/f%d", dir, i%3, i)] = ""
	}
	f.write(content)
}

func TestIgnoredFollowsTheFolder(t *testing.T) {
	content := files{".gitignore": "*.log\nout/\nvendor/\n", "a.log": "", "src/b.log": "", "out/deep/x": "", "vendor/kept": "", "vendor/extra": ""}
	bothWays(t, content, func(t *testing.T, f *fixture) {
		f.git("add", "-f", "vendor/kept")
		w := f.open()
		want := func(paths ...string) {
			t.Helper()
			got, err := w.Ignored(t.Context())
			check(t, err)
			equal(t, "Ignored", got, paths)
		}
		tree := f.snapshot(w)
		want("a.log", "out/", "src/b.log", "vendor/extra")
		f.remove("a.log")
		f.write(files{"src/out/y": "", "src/c.log": ""})
		want("out/", "src/b.log", "src/c.log", "src/out/", "vendor/extra")
		f.wantTouched(w, false, "changes to ignored files")
		f.wantSaved(w, []string{"out/deep/x", "src/b.log", "src/c.log", "src/out/y", "vendor/extra"}, nil)
		equal(t, "the snapshot after saving", f.snapshot(w), tree)
	})
}

func TestIgnoredEnvFiles(t *testing.T) {
	f := newRepo(t, files{
		".gitignore": "*env*\nlocal/\n!public.env\n", ".env": "", ".env.local": "", "api/prod.env": "", ".envrc": "", "local/.env": "",
		".env.example": "", "sample.env": "", ".env.local.template": "", "public.env": "", "env.go": "", "api/.env/bin/python": "",
	})
	var want []string
	for _, name := range []string{".env", ".env.local", ".envrc", "api/prod.env", "local/.env"} {
		want = append(want, f.path(name))
	}
	equal(t, "env files", f.open().IgnoredEnvFiles(t.Context()), want)
}

func TestSaveIgnoredKeepsToItsLimits(t *testing.T) {
	f := newRepo(t, files{".gitignore": "*\n!.gitignore\n", ".env": "KEY=1", "data/small": "s", "heavy/small": "s"})
	f.crowd("node_modules")
	f.oversize("dump.sql", MaxSavedFileSize)
	f.oversize("data/large", MaxSavedFileSize)
	for i := range 3 {
		f.oversize(fmt.Sprint("heavy/", i), MaxSavedFolderSize/3)
	}
	w := f.open()
	f.wantSaved(w, []string{".env", "data/small"}, []string{"data/large", "dump.sql", "heavy/", "node_modules/"})

	f.crowd("data")
	unsaved := []string{"data/", "dump.sql", "heavy/", "node_modules/"}
	tree := f.wantSaved(w, []string{".env", "data/small"}, unsaved)
	f.wantSaved(f.open(), []string{".env"}, unsaved)
	successor := f.open()
	check(t, successor.KeepIgnored(t.Context(), tree))
	f.wantSaved(successor, []string{".env", "data/small"}, unsaved)
}

func TestSaveIgnoredPutsSecretsAndSmallFilesFirst(t *testing.T) {
	f := newRepo(t, files{".gitignore": "*\n!.gitignore\n", "z-small": "z"})
	f.oversize("z.pem", MaxSavedFileSize-1)
	saved := []string{}
	for i := range MaxSavedSize / MaxSavedFileSize {
		saved = append(saved, fmt.Sprint("blob", i))
		f.oversize(saved[i], MaxSavedFileSize-2)
	}
	last := len(saved) - 1
	f.wantSaved(f.open(), append(slices.Clone(saved[:last]), "z-small", "z.pem"), saved[last:])
}

func TestSaveIgnoredSeesAWriteThatKeepsSizeAndTime(t *testing.T) {
	f := newRepo(t, files{".gitignore": ".env\n", ".env": "KEY=1"})
	info, err := os.Stat(f.path(".env"))
	check(t, err)
	time.Sleep(2 * stamp.FineTick) // so that the stamp is trusted
	f.record(f.open())
	f.write(files{".env": "KEY=2"})
	check(t, os.Chtimes(f.path(".env"), info.ModTime(), info.ModTime()))
	w := f.open()
	equal(t, "saved", f.texts(w, f.record(w).Ignored), files{".env": "KEY=2"})
}

func TestSaveIgnoredLeavesTheStateFolderOut(t *testing.T) {
	f := newRepo(t, files{".gitignore": ".cache/\n", ".cache/mine": "x", ".cache/tenon/journal.db": "secret"})
	f.state = f.path(".cache/tenon")
	f.wantSaved(f.open(), []string{".cache/mine"}, []string{".cache/tenon/"})
}
