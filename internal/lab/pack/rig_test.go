package pack

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/testkit/projecttest"
)

type files = projecttest.Files

const (
	appText     = "name = 'team'\n[roles]\nplanner = 'planner'\ncritic = 'critic'\nexecutor = 'roles/executor.toml'\n"
	withCatalog = appText + "[catalog]\npath = '../shared'\ncompatible_release = 'v1.0.0'\n"
	plainAgent  = "[agent]\nextends = 'default'\n"
	executor    = "app/roles/executor.toml"
)

func extending(name string) string { return "[agent]\nextends = '" + name + "'\n" }

func prompted(name string) string {
	return plainAgent + "[stages.work]\nsystem_prompt_file = '" + name + "'\n"
}

func fanningOut(name string) string {
	return "[agent]\n[stages.split]\nmode = 'fan_out'\nmax_iterations = 3\nmodel = { allow_user_default = true }\nworker_agent = '" + name + "'\n"
}

// rig is a folder with an application in app/.
type rig struct {
	*testing.T
	dir string
}

func newRig(t *testing.T, more files) rig {
	s := rig{t, projecttest.Folder(t)}
	all := files{"app/application.toml": appText, executor: plainAgent}
	maps.Copy(all, more)
	s.write(all)
	return s
}

func (s rig) path(name string) string { return filepath.Join(s.dir, name) }

func (s rig) must(err error) {
	s.Helper()
	projecttest.Check(s, err)
}

func (s rig) write(all files) {
	for name, content := range all {
		s.must(writeFile(s.dir, name, []byte(content)))
	}
}

func (s rig) tryPack(out string) (*Result, error) {
	p, err := Collect(s.Context(), s.path("app/application.toml"))
	if err != nil {
		return nil, err
	}
	return p.Write(s.Context(), s.path(out))
}

func (s rig) pack(out string) *Result {
	s.Helper()
	result, err := s.tryPack(out)
	s.must(err)
	return result
}

// refused also checks that nothing under the site changed.
func (s rig) refused(out string, fragments ...string) {
	s.Helper()
	before := s.contents(".")
	_, err := s.tryPack(out)
	says(s, err, fragments...)
	same(s, s.contents("."), before)
}

func (s rig) manifest(out string) *Manifest {
	s.Helper()
	m, err := ReadManifest(s.path(out + "/manifests/executor.yaml"))
	s.must(err)
	return m
}

// contents gives what is not a regular file by its type.
func (s rig) contents(dir string) files {
	found, tree := files{}, os.DirFS(s.path(dir))
	s.must(fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		found[name] = entry.Type().String()
		if entry.Type().IsRegular() {
			data, err := fs.ReadFile(tree, name)
			found[name] = string(data)
			return err
		}
		return nil
	}))
	return found
}

func says(t testing.TB, err error, fragments ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want one with %q", fragments)
	}
	for _, fragment := range fragments {
		if !strings.Contains(filepath.ToSlash(err.Error()), filepath.ToSlash(fragment)) {
			t.Errorf("%q is not in: %v", fragment, err)
		}
	}
}

func same[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+.300v\nwant %+.300v", got, want)
	}
}
