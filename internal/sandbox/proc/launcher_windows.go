package proc

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// findInterpreter returns Git's bash. The bash.exe on the PATH is often WSL's, which sees another system.
func findInterpreter() ([]string, error) {
	roots := []string{filepath.Join(os.Getenv("ProgramFiles"), "Git")}
	if git, err := exec.LookPath("git"); err == nil {
		// git.exe is in cmd, bin or mingw64\bin.
		up := filepath.Dir(filepath.Dir(git))
		roots = append([]string{up, filepath.Dir(up)}, roots...)
	}
	for _, root := range roots {
		if path, err := exec.LookPath(filepath.Join(root, "bin", "bash.exe")); err == nil {
			return []string{path, "--norc"}, nil
		}
	}
	return nil, errors.New("found no bash; install Git for Windows, which has one")
}

// jobLauncher puts each command in a Job Object, and all of them in an outer
// one that Windows ends when its last handle closes, however this process dies.
type jobLauncher struct {
	mu     sync.Mutex
	closed bool
	outer  windows.Handle
}

func newLauncher() launcher { return &jobLauncher{} }

func (l *jobLauncher) warm(*Jail) {}

func (l *jobLauncher) start(p program) (child, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.ensureOuterJob(); err != nil {
		return child{}, err
	}
	// Suspended, it can start nothing before it is in the jobs.
	cmd := p.command(&syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED | windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP})
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return child{}, fmt.Errorf("create a job for the command: %w", err)
	}
	if err := startInJobs(cmd, l.outer, job); err != nil {
		_ = windows.CloseHandle(job)
		return child{}, fmt.Errorf("start the program: %w", err)
	}
	return watchJob(cmd, job), nil
}

func watchJob(cmd *exec.Cmd, job windows.Handle) child {
	// Whichever comes first, the shell's exit or endTree, releases the job.
	var release sync.Once
	ended := make(chan ending, 1)
	go func() {
		err := cmd.Wait()
		release.Do(func() { _ = windows.CloseHandle(job) })
		if cmd.ProcessState == nil {
			ended <- ending{err: err}
			return
		}
		ended <- ending{exit: Exit{Code: cmd.ProcessState.ExitCode()}}
	}()
	// A process with a console of its own cannot be sent a break, so there is no gentler way than this.
	terminate := func() {
		release.Do(func() {
			_ = windows.TerminateJobObject(job, TimeoutCode)
			_ = windows.CloseHandle(job)
		})
	}
	return child{pid: deliveredPID(cmd.Process.Pid), ended: ended, terminate: terminate, endTree: func() {
		terminate()
		<-ended
	}}
}

func (l *jobLauncher) ensureOuterJob() error {
	if l.closed {
		return ErrClosed
	}
	if l.outer != 0 {
		return nil
	}
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return fmt.Errorf("create a job for commands: %w", err)
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		_ = windows.CloseHandle(job)
		return fmt.Errorf("set up the job for commands: %w", err)
	}
	l.outer = job
	return nil
}

// startInJobs starts a suspended command, puts it in the jobs, outermost first, and lets it run.
func startInJobs(cmd *exec.Cmd, jobs ...windows.Handle) error {
	if err := cmd.Start(); err != nil {
		return err
	}
	err := assignAndResume(uint32(cmd.Process.Pid), jobs)
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	return err
}

func assignAndResume(pid uint32, jobs []windows.Handle) error {
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE|windows.PROCESS_SUSPEND_RESUME, false, pid)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(process)
	for _, job := range jobs {
		if err := windows.AssignProcessToJobObject(job, process); err != nil {
			return err
		}
	}
	// os/exec keeps no handle to the first thread, so the process is resumed as a whole.
	if status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(uintptr(process)); status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

// jobAccounting is Windows's JOBOBJECT_BASIC_ACCOUNTING_INFORMATION.
type jobAccounting struct {
	_               [4]int64  // times
	_               [2]uint32 // page faults, and all processes so far
	activeProcesses uint32
	_               uint32 // terminated processes
}

func (l *jobLauncher) hasProcesses() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.outer == 0 {
		return false
	}
	var job jobAccounting
	err := windows.QueryInformationJobObject(l.outer, windows.JobObjectBasicAccountingInformation, uintptr(unsafe.Pointer(&job)), uint32(unsafe.Sizeof(job)), nil)
	return err != nil || job.activeProcesses > 0
}

func (l *jobLauncher) close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	job := l.outer
	l.closed = true
	l.outer = 0
	if job == 0 {
		return nil
	}
	return errors.Join(windows.TerminateJobObject(job, 1), windows.CloseHandle(job))
}

// EndMarked does nothing here: a job ends with the process that holds it, so nothing is left to find.
func EndMarked(_, _ string) {}
