package reaper

import (
	"strconv"
	"syscall"
)

// TagVariable holds "SHELL.COMMAND" in each command's environment, which its descendants inherit.
const TagVariable = "TENON_COMMAND"

// Tag returns the environment entry that marks a command's processes.
func Tag(shellTag string, id uint32) string {
	return tagPrefix(shellTag) + strconv.FormatUint(uint64(id), 10)
}

func tagPrefix(shellTag string) string { return TagVariable + "=" + shellTag + "." }

// process is a row of /proc.
type process struct {
	pid, parent, session int
	// startTick is coarse; among processes of one tick, the pid gives the order.
	startTick uint64
}

func (p process) startedAfter(q process) bool {
	if p.startTick != q.startTick {
		return p.startTick > q.startTick
	}
	return p.pid > q.pid
}

// table is the live processes of one moment.
type table []process

func readTable() table {
	dir, err := syscall.Open("/proc", syscall.O_RDONLY|syscall.O_DIRECTORY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer syscall.Close(dir)
	var t table
	buf := make([]byte, 16<<10)
	for {
		n, _ := syscall.ReadDirent(dir, buf)
		if n <= 0 {
			return t
		}
		_, _, names := syscall.ParseDirent(buf[:n], -1, nil)
		for _, name := range names {
			if pid, err := strconv.Atoi(name); err == nil {
				if p, live := readProcess(pid); live {
					t = append(t, p)
				}
			}
		}
	}
}

func readProcess(pid int) (p process, live bool) {
	// The fields of /proc/PID/stat, counted from the end of the name, which may hold anything.
	const state, parent, session, threads, startTick = 0, 1, 3, 17, 19
	stat := readProcFile(pid, "stat")
	afterName := len(stat)
	for afterName > 0 && stat[afterName-1] != ')' {
		afterName--
	}
	fields := split(stat[afterName:], ' ')
	if len(fields) <= startTick {
		return p, false
	}
	// A zombie with other threads has only lost its first one.
	if fields[state] == "Z" && fields[threads] == "1" {
		return p, false
	}
	p.pid = pid
	p.parent, _ = strconv.Atoi(fields[parent])
	p.session, _ = strconv.Atoi(fields[session])
	p.startTick, _ = strconv.ParseUint(fields[startTick], 10, 64)
	return p, true
}

// subtrees returns the processes that isRoot picks, and all their descendants.
func (t table) subtrees(isRoot func(process) bool) []process {
	var picked []process
	children := map[int][]process{}
	for _, p := range t {
		if isRoot(p) {
			picked = append(picked, p)
		} else {
			children[p.parent] = append(children[p.parent], p)
		}
	}
	for i := 0; i < len(picked); i++ {
		picked = append(picked, children[picked[i].pid]...)
		delete(children, picked[i].pid)
	}
	return picked
}

// taggedCommand reads from a process's environment which of a Shell's commands it comes from.
func taggedCommand(pid int, shellTag string) (id uint32, found bool) {
	prefix := tagPrefix(shellTag)
	for _, entry := range split(readProcFile(pid, "environ"), 0) {
		if len(entry) > len(prefix) && entry[:len(prefix)] == prefix {
			n, err := strconv.ParseUint(entry[len(prefix):], 10, 32)
			return uint32(n), err == nil
		}
	}
	return 0, false
}

// readProcFile returns a file of /proc/PID, or "" for a process that is gone or closed to this one.
func readProcFile(pid int, name string) string {
	fd, err := syscall.Open("/proc/"+strconv.Itoa(pid)+"/"+name, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer syscall.Close(fd)
	var content []byte
	var buf [4 << 10]byte
	for {
		n, _ := syscall.Read(fd, buf[:])
		if n <= 0 {
			return string(content)
		}
		content = append(content, buf[:n]...)
	}
}

// split returns the non-empty parts of s. Package strings is out of reach; see the package comment.
func split(s string, separator byte) []string {
	var parts []string
	for start, i := 0, 0; i <= len(s); i++ {
		if i == len(s) || s[i] == separator {
			if i > start {
				parts = append(parts, s[start:i])
			}
			start = i + 1
		}
	}
	return parts
}
