//go:build unix

package e2e

import (
	"os"
	"testing"
)

func newApplication(t *testing.T) *rig {
	r := newRig(t, nil)
	r.must(os.CopyFS(r.path("team"), os.DirFS("../../../examples/application")))
	return r
}

func TestPackageTheExampleApplication(t *testing.T) {
	t.Parallel()
	r := newApplication(t)
	var stats struct {
		Application struct {
			Files int
			Roles []struct{ Role string }
		}
	}
	r.decode(&stats, "package", "-C", "team", "--stats")
	equal(t, "files and roles", []int{stats.Application.Files, len(stats.Application.Roles)}, []int{5, 3})
	equal(t, "wrote with --stats", r.exists("team/build"), false)

	r.tenon(0, "package", "team/application.toml", "--out", "out").says("coding-team", "roles/executor.toml (3 files")
	equal(t, "prompt", r.read("out/executor/prompts/executor.md"), r.read("team/prompts/executor.md"))
	lacks(t, r.tenon(0, "validate", "--deny-warnings", "out/executor/roles/executor.toml").all(), "review")

	var result struct {
		Out    string
		Shards []struct{ Manifest string }
	}
	r.decode(&result, "package", "-C", "team")
	equal(t, "manifest", r.read(result.Out+"/"+result.Shards[1].Manifest), r.read("out/manifests/executor.yaml"))

	r.must(os.Remove(r.path("team/prompts/executor.md")))
	for _, flag := range []string{"--out=new/out", "--stats"} {
		r.tenon(2, "package", "team", flag).says("team/roles/executor.toml:7", `"../prompts/executor.md" does not exist`)
	}
	equal(t, "wrote after a refusal", r.exists("new"), false)
}
