package reaper

import "syscall"

// The waits while ending processes, in milliseconds.
const (
	// graceMillis lets a process that was sent SIGTERM remove its lock files.
	graceMillis = 250
	// giveUpMillis leaves behind one that is stuck in the kernel, with SIGKILL pending.
	giveUpMillis  = 2000
	maxPollMillis = 32
)

// endAll asks the picked processes to end, then kills them, and looks again until none is left.
func endAll(pick func(table) []process) {
	// A process stays picked when it is orphaned by its parent's end.
	targets := map[process]bool{}
	identity := func(p process) process { return process{pid: p.pid, startTick: p.startTick} }
	waited := 0
	emptyScans := 0
	for poll := 1; waited < giveUpMillis; {
		t := readTable()
		asked := len(targets) > 0
		for _, p := range pick(t) {
			targets[identity(p)] = true
		}
		left := t.subtrees(func(p process) bool { return targets[identity(p)] })
		if signalAll(left, asked, waited) == 0 {
			// One look can miss a process whose parent exited while /proc was being read.
			emptyScans++
			if emptyScans == 2 {
				return
			}
			continue
		}
		pause := syscall.NsecToTimespec(int64(poll) * 1e6)
		_ = syscall.Nanosleep(&pause, nil)
		waited += poll
		poll = min(2*poll, maxPollMillis)
		emptyScans = 0
	}
}

// signalAll sends the signal that is due, and returns how many processes are within our power.
func signalAll(processes []process, alreadyAsked bool, waited int) (reached int) {
	signal := syscall.SIGTERM
	if waited >= graceMillis {
		signal = syscall.SIGKILL
	} else if alreadyAsked {
		// A stopped process must run to act on its SIGTERM.
		signal = syscall.SIGCONT
	}
	for _, p := range processes {
		if syscall.Kill(p.pid, signal) == nil {
			reached++
		}
	}
	return reached
}

// EndTagged ends the processes of a Shell whose reaper has died: those with its
// tag, those in a session with one of these, and their descendants.
func EndTagged(shellTag string) {
	endAll(func(t table) []process {
		sessions := map[int]bool{}
		for _, p := range t {
			if _, tagged := taggedCommand(p.pid, shellTag); tagged {
				sessions[p.session] = true
			}
		}
		return t.subtrees(func(p process) bool { return sessions[p.session] })
	})
}

// EndMarked ends the processes whose environment holds the entry, the sessions that they lead, and all descendants.
// A session that they only belong to may be the user's terminal.
func EndMarked(entry string) {
	endAll(func(t table) []process {
		marked := map[int]bool{}
		for _, p := range t {
			for _, variable := range split(readProcFile(p.pid, "environ"), 0) {
				marked[p.pid] = marked[p.pid] || variable == entry
			}
		}
		return t.subtrees(func(p process) bool { return marked[p.pid] || marked[p.session] })
	})
}
