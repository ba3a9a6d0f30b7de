package reaper

import (
	"strconv"
	"syscall"
)

// RelayVariable holds what EncodeNamespaces returned. A reaper that finds it only starts another, in those namespaces.
const RelayVariable = "TENON_REAPER_RELAY"

// EncodeNamespaces writes the clone flags, id maps and capabilities as numbers, each followed by a space.
func EncodeNamespaces(a syscall.SysProcAttr) string {
	var text []byte
	put := func(numbers ...int) {
		for _, n := range numbers {
			text = append(strconv.AppendInt(text, int64(n), 10), ' ')
		}
	}
	setgroups := 0
	if a.GidMappingsEnableSetgroups {
		setgroups = 1
	}
	put(int(a.Cloneflags), setgroups)
	for _, ranges := range [][]syscall.SysProcIDMap{a.UidMappings, a.GidMappings} {
		put(len(ranges))
		for _, r := range ranges {
			put(r.ContainerID, r.HostID, r.Size)
		}
	}
	for _, capability := range a.AmbientCaps {
		put(int(capability))
	}
	return string(text)
}

func decodeNamespaces(text string) (a syscall.SysProcAttr) {
	next := func() (n int) {
		for text != "" {
			digit := text[0]
			text = text[1:]
			if digit == ' ' {
				break
			}
			n = 10*n + int(digit-'0')
		}
		return n
	}
	a.Cloneflags = uintptr(next())
	a.GidMappingsEnableSetgroups = next() == 1
	for _, ranges := range []*[]syscall.SysProcIDMap{&a.UidMappings, &a.GidMappings} {
		for range next() {
			*ranges = append(*ranges, syscall.SysProcIDMap{ContainerID: next(), HostID: next(), Size: next()})
		}
	}
	for text != "" {
		a.AmbientCaps = append(a.AmbientCaps, uintptr(next()))
	}
	return a
}

// relay starts the reaper as a child of this process's parent. It prints the reaper's id, or else the error.
func relay(namespaces string) {
	attributes := decodeNamespaces(namespaces)
	attributes.Cloneflags |= syscall.CLONE_PARENT
	attributes.Setsid = true
	_ = syscall.Unsetenv(RelayVariable)                                       // it cannot fail
	null, _ := syscall.Open("/dev/null", syscall.O_RDWR|syscall.O_CLOEXEC, 0) // the parent has just opened it
	files := []uintptr{uintptr(null), uintptr(null), uintptr(null), Socket}
	pid, err := syscall.ForkExec("/proc/self/exe", []string{Name}, &syscall.ProcAttr{Env: syscall.Environ(), Files: files, Sys: &attributes})
	report := strconv.Itoa(pid)
	if err != nil {
		report = err.Error()
	}
	_, _ = syscall.Write(1, []byte(report)) // with no reader, the reaper finds its socket closed
	syscall.Exit(0)
}
