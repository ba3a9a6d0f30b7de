//go:build unix

package screen

import (
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// device is the terminal that keys are read from.
type device struct {
	file *os.File
	// original has the terminal's settings while tenon has changed them.
	original *unix.Termios
}

func enableEscapes(file) bool { return true }

func (d *device) fd() int { return int(d.file.Fd()) }

// readKeyByKey turns off the terminal's echo and line editing. Ctrl-C and Ctrl-Z still send their signals.
func (d *device) readKeyByKey() {
	mode, err := unix.IoctlGetTermios(d.fd(), getMode)
	if err != nil {
		return // the terminal has hung up, which the next read tells
	}
	if d.original == nil {
		d.original = new(*mode)
	}
	mode.Lflag &^= unix.ICANON | unix.ECHO
	mode.Iflag &^= unix.ICRNL
	mode.Cc[unix.VMIN] = 0
	mode.Cc[unix.VTIME] = 0
	_ = unix.IoctlSetTermios(d.fd(), setMode, mode) // as above
}

func (d *device) restore() {
	if d.original != nil {
		_ = unix.IoctlSetTermios(d.fd(), setMode, d.original) // a terminal that is gone needs no restoring
		d.original = nil
	}
}

// isOurs is false while another program reads key by key, as a pager does that the output is piped to.
func (d *device) isOurs() bool {
	mode, err := unix.IoctlGetTermios(d.fd(), getMode)
	return d.original != nil || err != nil || mode.Lflag&unix.ICANON != 0
}

func (d *device) awaitKey(longest time.Duration) { d.hasInput(longest) }

// hasInput uses select, since poll does not work for terminals on macOS.
func (d *device) hasInput(wait time.Duration) bool {
	var readable unix.FdSet
	readable.Set(d.fd())
	n, err := unix.Select(d.fd()+1, &readable, nil, nil, new(unix.NsecToTimeval(int64(wait))))
	return err == nil && n > 0
}

// read returns all that has been typed, and does not wait. The end of the input is given as the key for it. A job
// in the background reads nothing, as that would stop it.
func (d *device) read() (string, error) {
	var keys []byte
	buffer := make([]byte, 4096)
	for wait := time.Duration(0); isForeground(d.file) && d.isOurs() && d.hasInput(wait); wait = pasteGap {
		n, err := unix.Read(d.fd(), buffer)
		switch {
		case errors.Is(err, unix.EINTR), errors.Is(err, unix.EAGAIN):
			return string(keys), nil
		case err != nil, n == 0 && !IsTerminal(d.file):
			return string(keys), io.EOF
		case n == 0 && d.original == nil:
			return string(keys) + ctrlD, nil
		case n == 0:
			return string(keys), nil
		}
		keys = append(keys, buffer[:n]...)
	}
	return string(keys), nil
}

// unfinishedLine takes the keys that the terminal would keep back until Enter.
func (d *device) unfinishedLine() string {
	if d.original == nil && d.isOurs() {
		d.readKeyByKey()
		defer d.restore()
	}
	keys, _ := d.read() // a terminal that has hung up has none
	return keys
}

// isForeground reports whether the process may use a terminal without being stopped, or getting in the shell's way.
func isForeground(terminal file) bool {
	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	// A terminal that does not control the process has no jobs.
	return err != nil || int32(group) == int32(ownGroup())
}

func ownGroup() int {
	group, _ := unix.Getpgid(0) // it fails only for another process
	return group
}

// mayFeedPager reports whether output goes to another program. A pager would save the terminal's settings as it finds
// them and bring them back later, so they must not be changed.
func mayFeedPager(w io.Writer) bool {
	var info unix.Stat_t
	f, ok := w.(file)
	if !ok || unix.Fstat(int(f.Fd()), &info) != nil {
		return false
	}
	kind := info.Mode & unix.S_IFMT
	return kind == unix.S_IFIFO || kind == unix.S_IFSOCK
}
