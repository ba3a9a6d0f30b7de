package reaper

import (
	"runtime"
	"syscall"
	"unsafe"
)

// installFilter puts this thread, and so every command, under a seccomp program, and hands its notices to the parent.
func installFilter(number uintptr, program string) error {
	const setFilter, newListener, waitKillable, instructionSize = 1, 1 << 3, 1 << 5, 8
	if err := prctl(prSetNoNewPrivs, 1); err != nil {
		return err
	}
	// Go clones no thread from one that is locked, so the others stay free of the filter.
	runtime.LockOSThread()
	header := struct {
		length uint16
		code   *byte
	}{uint16(len(program) / instructionSize), unsafe.StringData(program)}
	notices, _, errno := syscall.RawSyscall(number, setFilter, newListener|waitKillable, uintptr(unsafe.Pointer(&header)))
	if errno != 0 {
		return errno
	}
	defer syscall.Close(int(notices))
	// From this thread, sendmsg would wait for an answer from the parent, which cannot give one yet.
	sent := make(chan error)
	go func() {
		sent <- syscall.Sendmsg(Socket, Message{Kind: Filtering}.Encode(), syscall.UnixRights(int(notices)), nil, syscall.MSG_NOSIGNAL)
	}()
	return <-sent
}
