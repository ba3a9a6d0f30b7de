package agentcli

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"testing"

	"github.com/tenon/tenon/internal/files/lookup"
	"github.com/tenon/tenon/internal/testkit/agenttest"
)

// uneventful matches the lines of a verbose test run that would bury a failure.
var uneventful = regexp.MustCompile(`(?m)^ *(=== |--- PASS).*\n`)

// TestTheWindowsBuildUnderWine runs this package's tests as a Windows program.
func TestTheWindowsBuildUnderWine(t *testing.T) {
	skipIfShort(t, "it builds the tests for Windows")
	if _, err := exec.LookPath("wine"); err != nil && os.Getenv("CI") == "true" {
		t.Fatal("wine is not installed")
	} else if err != nil || runtime.GOARCH != "amd64" {
		t.Skip("this needs wine on amd64")
	}
	t.Parallel()
	dir := t.TempDir()
	env := append(realEnviron, "WINEPREFIX="+filepath.Join(dir, "prefix"), "WINEDEBUG=-all", "WINEDLLOVERRIDES=mscoree,mshtml=", "GOOS=windows", "CGO_ENABLED=0")
	run := func(program string, args ...string) string {
		// Wine's server would hold a pipe open.
		log, err := os.Create(filepath.Join(dir, "log"))
		cmd := exec.Command(program, args...)
		cmd.Env, cmd.Stdout, cmd.Stderr = env, log, log
		err = errors.Join(err, cmd.Run(), log.Close())
		out, _ := os.ReadFile(log.Name())
		if err != nil {
			t.Fatalf("%s %v: %v\n%s", program, args, err, uneventful.ReplaceAll(out, nil))
		}
		return string(out)
	}
	run("go", "test", "-c", "-tags=wine", "-ldflags=-checklinkname=0", "-o", filepath.Join(dir, "tests.exe"))
	run("wine", "wineboot", "--init")
	defer run("wineserver", "--wait")

	// Go needs a function that Wine has only from 8.15. This library forwards it to an older one.
	if library := filepath.Join(dir, "prefix/drive_c/windows/system32/bcryptprimitives.dll"); !lookup.Exists(library) {
		agenttest.WriteFiles(t, dir, map[string]string{"random.def": "LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n"})
		run("ld", "-m", "i386pep", "--shared", "-e", "0", "-o", library, filepath.Join(dir, "random.def"))
	}
	out := run("wine", filepath.Join(dir, "tests.exe"), "-test.v", "-test.timeout=5m")
	contains(t, out, "--- PASS: TestAKilledHostTakesTheWholeTreeWithIt", "--- PASS: TestAnNPMShimDoesNotPutCmdExeInBetween")
}
