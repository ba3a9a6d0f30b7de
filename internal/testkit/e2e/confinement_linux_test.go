package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// nobody is the ordinary user that a suite under root runs tenon as.
const nobody = 65534

// confinement is one way to run tenon: a level of the sandbox, and a user.
type confinement struct {
	// level is "namespaces" or "landlock".
	level string
	// asNobody is set if tenon runs as an ordinary user although the suite runs as root.
	asNobody bool
}

// eachConfinement runs a test under namespaces and under Landlock alone, in parallel. Under root the sample runs one
// of the two as an ordinary user, and the full size runs both as both users. The test makes its rig with c.newRepo, or
// gives one of its own to c.apply.
func eachConfinement(t *testing.T, test func(t *testing.T, c confinement)) {
	t.Parallel()
	for i, level := range []string{"namespaces", "landlock"} {
		samplesNobody := (len(t.Name())+i)%2 == 0
		all := map[string]confinement{}
		if os.Geteuid() == 0 && (samplesNobody || isFull()) {
			all[level+" as an ordinary user"] = confinement{level: level, asNobody: true}
		}
		if len(all) == 0 || isFull() {
			all[level] = confinement{level: level}
		}
		for name, c := range all {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t, c)
			})
		}
	}
}

func (c confinement) newRepo(t testing.TB, files map[string]string) *rig {
	t.Helper()
	return c.apply(newRepo(t, files))
}

// apply makes the rig run tenon and git under this confinement. An ordinary user has only the system's programs
// and an empty Go cache, so such a test is quickest with a shell script or Python as its check.
func (c confinement) apply(r *rig) *rig {
	r.env = append(r.env, "TENON_SANDBOX_LEVEL="+c.level)
	if !c.asNobody {
		return r
	}
	base := filepath.Dir(r.dir)
	r.must(os.Chmod(filepath.Dir(base), 0o755))
	r.env = append(r.env, "PATH=/usr/local/go/bin:/usr/bin:/bin", "GOCACHE=")
	r.beforeCommand = func(cmd *exec.Cmd) {
		// What the test has written since the last command is root's.
		r.must(giveTo(nobody, base))
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return r
}

// giveTo makes a user the owner of all below dir. It leaves alone what is theirs already, as a change of owner
// would look like a change of the file.
func giveTo(user int, dir string) error {
	return filepath.Walk(dir, func(path string, info os.FileInfo, err error) error {
		if err == nil && int(info.Sys().(*syscall.Stat_t).Uid) != user {
			err = os.Lchown(path, user, user)
		}
		if os.IsNotExist(err) {
			return nil // a running tenon has removed it
		}
		return err
	})
}
