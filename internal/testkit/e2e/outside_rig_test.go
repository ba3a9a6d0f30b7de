//go:build unix

package e2e

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"testing"
	"time"
)

// installedForFull returns the path that a variable of `.ci/full providers` holds. The test is skipped without it,
// since the other parts run at full size too and do not install these programs.
func installedForFull(t testing.TB, variable string) string {
	t.Helper()
	path := os.Getenv(variable)
	if !isFull() || path == "" {
		t.Skipf("it needs TENON_TEST_FULL and %s, which .ci/full providers sets", variable)
	}
	return path
}

// startOutsideServer runs another maker's server on loopback until the test ends. It returns the server's address once
// healthPath answers. The server gets a home of its own, and no variables but PATH and those in cmd.Env.
func startOutsideServer(t testing.TB, cmd *exec.Cmd, healthPath string) (address string) {
	t.Helper()
	port := strconv.Itoa(unusedPort(t))
	address = "http://127.0.0.1:" + port
	var log output
	cmd.Args = append(cmd.Args, "--host", "127.0.0.1", "--port", port)
	cmd.Dir = t.TempDir()
	cmd.Env = append(cmd.Env, "PATH="+os.Getenv("PATH"), "HOME="+cmd.Dir)
	cmd.Stdout = &log
	cmd.Stderr = &log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // it is killed in the end
		close(exited)
	}()
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // it may be gone already
		<-exited
		if t.Failed() {
			t.Logf("the end of the server's log:\n%s", tailOf(log.String()))
		}
	})
	for deadline := time.After(patience); !answersOK(address + healthPath); {
		select {
		case <-exited:
			t.Fatalf("%v ended before it served", cmd.Args)
		case <-deadline:
			t.Fatalf("%v did not come up", cmd.Args)
		case <-time.After(100 * time.Millisecond):
		}
	}
	return address
}

func unusedPort(t testing.TB) int {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

func answersOK(url string) bool {
	response, err := (&http.Client{Timeout: 5 * time.Second}).Get(url)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}
