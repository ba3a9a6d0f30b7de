package agentcli

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/windows"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/testkit/agenttest"
)

func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}

// installByNPM leaves on PATH only a folder as npm makes it, and returns the folder and the program in it.
func (r *rig) installByNPM(shim string) (folder, program string) {
	folder = filepath.Join(r.home, "App Data", "npm")
	program = filepath.Join(folder, `node_modules\@anthropic-ai\claude-code\bin\claude.exe`)
	agenttest.WriteFiles(r, folder, map[string]string{
		shim: "@ECHO off\r\nSET dp0=%~dp0\r\n\"%dp0%\\node_modules\\@anthropic-ai\\claude-code\\bin\\claude.exe\"   %*\r\n", "claude": "#!/bin/sh\n",
	})
	r.must(os.MkdirAll(filepath.Dir(program), 0o755))
	r.must(install(fakePath(Claude), program))
	r.setenv("Path=" + folder)
	return folder, program
}

func TestAnNPMShimDoesNotPutCmdExeInBetween(t *testing.T) {
	r := newRig(t, Claude)
	_, program := r.installByNPM("claude.cmd")
	r.request.Model = "a&b%OS%"
	equal(t, "path", r.launch().Path, program)
	r.run()
	contains(t, r.seen().line(), " a&b%OS% ")
}

func TestAnInterruptedUpdateDoesNotCostTheRun(t *testing.T) {
	r := newRig(t, Claude)
	_, program := r.installByNPM(".claude.cmd-A8DH7lDq")
	r.must(os.Rename(program, program+".old.1798"))
	equal(t, "an inspection finds it", New(r.options).Inspect(t.Context()).Agents[0].Installed, false)
	equal(t, "result", result(r.run()), "completed")
}

func TestTheCallersSocketsAreNotInherited(t *testing.T) {
	r := newRig(t, Claude, claudeInit, "hang")
	phone := r.phone()
	ours, err := net.Dial("tcp", phone.listener.Addr().String())
	r.must(err)
	raw, err := ours.(*net.TCPConn).SyscallConn()
	r.must(err)
	r.must(raw.Control(func(handle uintptr) {
		r.must(windows.SetHandleInformation(windows.Handle(handle), windows.HANDLE_FLAG_INHERIT, windows.HANDLE_FLAG_INHERIT))
	}))
	r.request.Limits.Time = time.Hour
	r.runAnd(func(run *Run, body event.Body) {
		if _, ready := body.(*event.AgentSession); ready {
			ours.Close()
			endsSoon(t, phone.answer()) // it would stay open in a CLI that had inherited it
			run.Stop(event.StopByUser)
		}
	})
}

func TestBothShellsMeetTheGitGuard(t *testing.T) {
	r := newRig(t, Claude)
	git := filepath.Join(r.home, "Git 2", "git.cmd")
	agenttest.WriteFiles(t, r.home, map[string]string{"Git 2/git.cmd": "@echo the real git: %*\r\n"})
	r.setenv("PATH=" + fakes + ";" + filepath.Dir(git))
	r.options.GuardGit = true
	r.options.Decorators = []Decorator{func(next Spawner) Spawner {
		return func(l Launch) (*Process, error) {
			guard, _, _ := strings.Cut(newEnvironment("windows", l.Env).get("PATH"), ";")
			contains(t, r.read(filepath.Join(guard, "git")), "#!/bin/sh\n", filepath.ToSlash(git))
			for args, want := range map[string]string{"-C . -c a=b commit": "git commit is not allowed", "log commit": "the real git: log commit"} {
				out, _ := exec.Command(filepath.Join(guard, "git.cmd"), strings.Fields(args)...).CombinedOutput()
				contains(t, string(out), want)
			}
			return next(l)
		}
	}}
	r.run()
}
