//go:build unix

package pack

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/tenon/tenon/internal/host/blueprintfile"
	"github.com/tenon/tenon/internal/testkit/projecttest"
)

func TestLinksAndPipesAreRefused(t *testing.T) {
	s := newRig(t, files{"app/real/p.md": "Go.", "real/p.md": "Go.", "target/keep": ""})
	s.must(os.Symlink("../real/p.md", s.path("app/roles/link.md")))
	s.must(os.Symlink("real", s.path("app/linked")))
	s.must(syscall.Mkfifo(s.path("app/roles/pipe"), 0o600))
	s.must(os.Symlink("target", s.path("out")))
	s.refused("out", "symlink")
	for ref, why := range map[string]string{"link.md": "symlink link.md", "../linked/p.md": "symlink linked", "pipe": "not a regular file"} {
		s.write(files{executor: prompted(ref)})
		s.refused("new", "executor.toml:4", ref, why)
	}
	s.must(os.Symlink("real", s.path("shared")))
	s.write(files{executor: plainAgent, "app/application.toml": withCatalog})
	s.refused("new", "catalog.path", "symlink shared")
}

// The kubelet keeps the files in a dated folder, links ..data to that, and links each top name through ..data.
func TestOpenTakesAProjectedVolume(t *testing.T) {
	s := newRig(t, files{executor: extending("../base.toml"), "app/base.toml": prompted("prompts/p.md"), "app/prompts/p.md": "Projected."})
	s.pack("out")
	m, shard := s.manifest("out"), s.contents("out/executor")
	for _, configMap := range m.ConfigMaps {
		for _, path := range configMap.Files {
			s.write(files{"volume/..2026_01_01.1/" + path: shard[path]})
			top, _, _ := strings.Cut(path, "/")
			s.must(os.Symlink("..data/"+top, s.path("volume/"+top)))
		}
	}
	s.must(os.Symlink("..2026_01_01.1", s.path("volume/..data")))
	s.must(os.Rename(s.path("out/manifests/executor.yaml"), s.path("volume/..data/manifest.yaml")))
	s.must(os.Symlink("..data/manifest.yaml", s.path("volume/manifest.yaml")))
	s.must(os.RemoveAll(s.path("out")))
	s.must(os.RemoveAll(s.path("app")))

	role, entry, err := Open(s.path("volume/manifest.yaml"), s.path("volume"))
	s.must(err)
	b, findings := blueprintfile.Load(entry)
	s.must(findings.RunError())
	same(t, []string{role, b.Stage("work").Prompt}, []string{"executor", "Projected."})
}

func TestProvenanceClaimsAReleaseOnlyForItsExactFiles(t *testing.T) {
	const commit = "git add -A && git -c user.name=test -c user.email= commit -q --allow-empty -m Work"
	for name, c := range map[string]struct {
		then, kind string
		dirty      bool
	}{
		"on the tag":          {"true", "release", false},
		"on an annotated tag": {"git -c user.name=test -c user.email= tag -f -a -m Release v1.0.0", "release", false},
		"past the tag":        {commit, "checkout", false},
		"on another tag":      {"git tag -d v1.0.0 && git tag v1.0.1 && git branch v1.0.0", "checkout", false},
		"edited":              {"echo >> base.toml", "checkout", true},
		"a new file":          {"git config status.showUntrackedFiles no && touch new", "checkout", true},
		"assumed unchanged":   {"git update-index --assume-unchanged base.toml && echo >> base.toml", "checkout", true},
		"ignored":             {"git rm -q --cached base.toml && echo base.toml > .gitignore && " + commit + " && git tag -f v1.0.0", "checkout", true},
	} {
		t.Run(name, func(t *testing.T) {
			s := newRig(t, files{"app/application.toml": withCatalog, executor: extending("base.toml"), "shared/base.toml": plainAgent})
			projecttest.Sh(t, s.path("shared"), "git init -q && "+commit+" && git tag v1.0.0 && "+c.then)
			want := Source{Kind: c.kind, CompatibleRelease: "v1.0.0", Revision: Revision{strings.TrimSpace(projecttest.Sh(t, s.path("shared"), "git rev-parse HEAD")), c.dirty}}
			if c.kind == "release" {
				want.Release = "v1.0.0"
			}
			same(t, s.pack("out").Source, want)
			same(t, s.manifest("out").Provenance, Provenance{1, "team", want, Revision{Commit: "unversioned-checkout"}})
		})
	}
	t.Run("an earlier package is no change", func(t *testing.T) {
		s := newRig(t, nil)
		projecttest.Sh(t, s.dir, "git init -q && "+commit)
		same(t, s.pack("build/out").ApplicationSource.Dirty, false)
		first := s.contents("build")
		s.pack("build/out")
		same(t, s.contents("build"), first)
	})
}
