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

// canMeasure says whether this system shows an actor's memory, and its CPU time while parked.
const canMeasure = true

// processes returns the ids of the actor's process, if it has one, and of those between it and the driver.
func (g *sandboxedActor) processes() []int {
	pid := actor.Find(g.dir)
	if pid == 0 {
		return g.sandboxPIDs
	}
	g.sandboxPIDs = nil
	for parent := parentOf(pid); parent > 1 && parent != os.Getpid(); parent = parentOf(parent) {
		g.sandboxPIDs = append(g.sandboxPIDs, parent)
	}
	return slices.Concat(g.sandboxPIDs, []int{pid})
}

func (g *sandboxedActor) memory() (m Memory, err error) {
	for _, pid := range g.processes() {
		s := statusOf(pid)
		m.Private += (s.number("RssAnon") + s.number("VmPTE")) << 10
		m.RSS += s.number("VmRSS") << 10
	}
	paths, err := actor.StateFiles(g.dir)
	for i := 0; err == nil && i < len(paths); i++ {
		var size, cached int64
		size, cached, err = cachedBytes(paths[i])
		m.Cached += cached
		m.stored += size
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

// cpuTime returns the processor time of the actor and its sandbox. It reads the processes' own
// clocks, which count nanoseconds where /proc counts ticks.
func (g *sandboxedActor) cpuTime() (total time.Duration) {
	const schedulerClock = 2
	for _, pid := range g.processes() {
		var used unix.Timespec
		clock := ^int32(pid)<<3 | schedulerClock // the id that clock_getcpuclockid(3) would return
		if unix.ClockGettime(clock, &used) == nil {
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

func parentOf(pid int) int { return int(statusOf(pid).number("PPid")) }

func mayBeRunning(pid int) bool {
	return slices.Contains([]string{"R", "S", "D"}, statusOf(pid).word("State"))
}

func capacityAt(dir string) (r capacity) {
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
