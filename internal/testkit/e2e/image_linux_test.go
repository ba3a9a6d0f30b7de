package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// builder is buildah with a store of its own.
type builder struct{ *rig }

// host runs a program with this process's environment, which says how to reach Debian's packages.
func (b builder) host(program string, args ...string) string {
	b.Helper()
	out, err := exec.Command(program, args...).CombinedOutput()
	if err != nil {
		b.Fatalf("%s %v: %v\n%s", program, args, err, tailOf(string(out)))
	}
	return strings.TrimSpace(string(out))
}

func (b builder) buildah(args ...string) string {
	b.Helper()
	return b.host("buildah", append([]string{"--root", b.path("images"), "--runroot", b.path("run"), "--storage-driver", "vfs"}, args...)...)
}

// standIn makes an image from folders and files of this machine, given as pairs of source and target.
func (b builder) standIn(name, from string, env []string, pairs ...string) {
	b.Helper()
	b.buildah("from", "--pull-never", "--name", name, from)
	for pair := range slices.Chunk(pairs, 2) {
		b.buildah("copy", name, pair[0], pair[1])
	}
	for _, variable := range env {
		b.buildah("config", "--env", variable, name)
	}
	b.buildah("commit", "--rm", name, "localhost/"+name)
}

// The three base images are made here, so that the test needs no registry.
func TestTheImageRunsTheDemo(t *testing.T) {
	if sized(0, 1) == 0 || os.Geteuid() != 0 {
		t.Skip("needs TENON_TEST_FULL=1, and root for debootstrap")
	}
	for _, program := range []string{"buildah", "debootstrap", "golangci-lint"} {
		need(t, program)
	}
	b := builder{newRig(t, nil)}
	// The image's user must be able to reach its root folder.
	b.must(os.Chmod(filepath.Dir(filepath.Dir(b.dir)), 0o755))
	linter, err := exec.LookPath("golangci-lint")
	b.must(err)
	root, modules, cache := b.host("go", "env", "GOROOT"), b.host("go", "env", "GOMODCACHE"), b.host("go", "env", "GOCACHE")

	b.host("debootstrap", "--variant=minbase", "bookworm", b.path("debian"))
	b.standIn("base", "scratch", nil, b.path("debian"), "/")
	b.standIn("lint", "scratch", nil, linter, "/usr/bin/golangci-lint")
	b.standIn("go", "localhost/base", append([]string{"PATH=/usr/local/go/bin:/usr/bin:/bin", "GOMODCACHE=" + modules}, goEnv...), root, "/usr/local/go")
	b.buildah("build", "--isolation", "chroot", "--pull-never", "--volume", modules+":"+modules, "--volume", cache+":"+cache,
		"--build-arg", "BASE_IMAGE=localhost/base", "--build-arg", "GO_IMAGE=localhost/go", "--build-arg", "LINT_IMAGE=localhost/lint",
		"--file", "../../../deploy/Dockerfile", "--tag", "localhost/tenon", "../../..")

	equal(t, "user and entry point", b.buildah("inspect", "--type", "image", "--format", "{{.OCIv1.Config.User}} {{.OCIv1.Config.Entrypoint}}", "localhost/tenon"), "10001:10001 [tenon]")
	b.buildah("from", "--pull-never", "--name", "pod", "localhost/tenon")
	inside := func(args ...string) string {
		return b.buildah(append([]string{"run", "--isolation", "chroot", "pod", "--"}, args...)...)
	}
	demo := inside("tenon", "demo")
	contains(t, demo, "expectation-changed", "changes requested", "succeeded, proven")
	lacks(t, demo, "There is no sandbox")
	equal(t, "the user", inside("id", "-u"), "10001")
	contains(t, inside("sh", "-ec", "git version; ssh -V; curl --version; test ! -e /profiles; test ! -e /src"), "git version", "OpenSSH", "curl ")
	contains(t, inside("sh", "-ec", fmt.Sprintf("go mod init m; echo '%s' > m.go; go run .; golangci-lint run", `package main; func main() { println(6 * 7) }`)), "42", "0 issues")
}
