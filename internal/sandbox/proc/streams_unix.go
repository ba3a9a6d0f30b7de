//go:build unix

package proc

import (
	"errors"
	"os"
	"syscall"
	"time"
)

// maxPipeSize is the most that a pipe can hold. Anything past it was written after the shell exited.
const maxPipeSize = 1 << 20

func (p *pipe) pump(buf []byte) {
	stillOpen := errors.Is(p.copy(buf), os.ErrDeadlineExceeded)
	if stillOpen {
		_ = p.readEnd.SetReadDeadline(time.Time{})
		p.copyBuffered(buf)
	}
	p.detach()
	close(p.delivered)
	if stillOpen {
		_ = p.copy(buf)
	}
}

// copyBuffered copies what the pipe holds without waiting for more.
func (p *pipe) copyBuffered(buf []byte) {
	conn, err := p.readEnd.SyscallConn()
	if err != nil {
		return
	}
	_ = conn.Control(func(fd uintptr) {
		for copied := 0; copied < maxPipeSize; {
			n, _ := syscall.Read(int(fd), buf)
			if n <= 0 {
				return
			}
			p.deliver(buf[:n])
			copied += n
		}
	})
}

func (p *pipe) finish() {
	select {
	case <-p.delivered:
	default:
		// A deadline in the past interrupts the pump's read.
		_ = p.readEnd.SetReadDeadline(time.Unix(1, 0))
		<-p.delivered
	}
}
