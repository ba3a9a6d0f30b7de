package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/tenon/tenon/internal/lab/bench/actor"
)

// measures says whether this system shows an actor's memory, and its CPU time while parked.
const measures = true

// processes are the actor's, if it has one, and those between it and the driver.
func (g *guest) processes() []int {
	pid := actor.Find(g.dir)
	if pid == 0 {
		return g.keepers
	}
	g.keepers = nil
	for above := statusOf(pid).number("PPid"); above > 1 && int(above) != os.Getpid(); above = statusOf(int(above)).number("PPid") {
		g.keepers = append(g.keepers, int(above))
	}
	return slices.Concat(g.keepers, []int{pid})
}

func (g *guest) memory() (m Memory, err error) {
	for _, pid := range g.processes() {
		s := statusOf(pid)
		m.Private += (s.number("RssAnon") + s.number("VmPTE")) << 10
		m.RSS += s.number("VmRSS") << 10
	}
	paths, err := actor.StateFiles(g.dir)
	for i := 0; err == nil && i < len(paths); i++ {
		var size, cached int64
		size, cached, err = cachedBytes(paths[i])
		m.Cached = m.Cached + cached
		m.stored = m.stored + size
		if filepath.Dir(paths[i]) == actor.FilesDir(g.dir) {
			m.files += size
		}
	}
	m.Total = m.Private + m.Cached
	return m, err
}

// cachedBytes asks mincore how much of a file is in memory, whether or not any process maps it.
func cachedBytes(path string) (size, cached int64, err error) {
	f, err := os.Open(path)
	if err != nil {
		return 0, 0, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return 0, 0, err
	}
	mapping, err := unix.Mmap(int(f.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil {
		return 0, 0, os.NewSyscallError("mmap", err)
	}
	defer func() { _ = unix.Munmap(mapping) }()
	pageSize := os.Getpagesize()
	pages := make([]byte, (len(mapping)+pageSize-1)/pageSize)
	if _, _, errno := unix.Syscall(unix.SYS_MINCORE, uintptr(unsafe.Pointer(&mapping[0])), uintptr(len(mapping)), uintptr(unsafe.Pointer(&pages[0]))); errno != 0 {
		return 0, 0, os.NewSyscallError("mincore", errno)
	}
	for _, page := range pages {
		cached += int64(page&1) * int64(pageSize)
	}
	return info.Size(), cached, nil
}

// cpuTime reads the processes' own clocks, which count nanoseconds where /proc counts ticks.
func (g *guest) cpuTime() (total time.Duration) {
	const schedulerClock = 2
	for _, pid := range g.processes() {
		var used unix.Timespec
		if unix.ClockGettime(^int32(pid)<<3|schedulerClock, &used) == nil { // as clock_getcpuclockid(3) makes the id
			total += time.Duration(used.Nano())
		}
	}
	return total
}

// status is the text of /proc/PID/status. It is empty for a process that has gone.
type status string

func statusOf(pid int) status {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	return status(text)
}

func (s status) word(name string) (word string) {
	_, rest, _ := strings.Cut(string(s), "\n"+name+":")
	_, _ = fmt.Sscan(rest, &word)
	return word
}

func (s status) number(name string) int64 {
	n, _ := strconv.ParseInt(s.word(name), 10, 64)
	return n
}

func mayBeRunning(pid int) bool {
	return slices.Contains([]string{"R", "S", "D"}, statusOf(pid).word("State"))
}

func roomIn(dir string) (r room) {
	var fs unix.Statfs_t
	if unix.Statfs(dir, &fs) == nil {
		r.disk = float64(fs.Bavail) * float64(fs.Bsize)
		r.memoryFS = map[uint32]string{unix.TMPFS_MAGIC: "tmpfs", unix.RAMFS_MAGIC: "ramfs"}[uint32(fs.Type)]
	}
	var system unix.Sysinfo_t
	if unix.Sysinfo(&system) == nil {
		r.memory = (float64(system.Totalram) + float64(system.Totalswap)) * float64(system.Unit)
	}
	return r
}
