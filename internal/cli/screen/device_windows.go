package screen

import (
	"io"
	"os"
	"time"
	"unicode/utf16"
	"unsafe"

	"golang.org/x/sys/windows"
)

// device is the console that keys are read from. Its records are read one by one, which needs no change to its settings.
type device struct{ file *os.File }

// enableEscapes asks the console to read escape sequences, which older ones print as text.
func enableEscapes(f file) bool {
	var mode uint32
	console := windows.Handle(f.Fd())
	return windows.GetConsoleMode(console, &mode) == nil &&
		windows.SetConsoleMode(console, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}

func (*device) readKeyByKey() {}
func (*device) restore()      {}
func (*device) isOurs() bool  { return true }

func isForeground(file) bool      { return true }
func mayFeedPager(io.Writer) bool { return false }

func (d *device) awaitKey(longest time.Duration) { d.hasInput(longest) }

func (d *device) hasInput(wait time.Duration) bool {
	result, err := windows.WaitForSingleObject(windows.Handle(d.file.Fd()), uint32(wait.Milliseconds()))
	return err == nil && result == windows.WAIT_OBJECT_0
}

// keyRecord is an INPUT_RECORD that holds a KEY_EVENT_RECORD.
type keyRecord struct {
	kind                                 uint16
	isDown                               int32
	repeats, virtualKey, scanCode, utf16 uint16
	modifiers                            uint32
}

var readConsoleInput = windows.NewLazySystemDLL("kernel32.dll").NewProc("ReadConsoleInputW")

// sequences are what other terminals send for the keys that have no character.
var sequences = map[uint16]string{
	windows.VK_LEFT: "\x1b[D", windows.VK_RIGHT: "\x1b[C", windows.VK_HOME: "\x1b[H", windows.VK_END: "\x1b[F", windows.VK_DELETE: "\x1b[3~",
}

// read returns all that has been typed, and does not wait.
func (d *device) read() (string, error) {
	var keys []uint16
	for wait := time.Duration(0); d.hasInput(wait); wait = pasteGap {
		var record keyRecord
		var count uint32
		if ok, _, _ := readConsoleInput.Call(d.file.Fd(), uintptr(unsafe.Pointer(&record)), 1, uintptr(unsafe.Pointer(&count))); ok == 0 {
			return string(utf16.Decode(keys)), io.EOF
		}
		switch {
		case record.kind != windows.KEY_EVENT || record.isDown == 0:
		case record.utf16 != 0:
			keys = append(keys, record.utf16)
		default:
			keys = append(keys, utf16.Encode([]rune(sequences[record.virtualKey]))...)
		}
	}
	return string(utf16.Decode(keys)), nil
}

func (d *device) unfinishedLine() string {
	keys, _ := d.read() // a console that is gone has none
	return keys
}

// watchSignals has nothing to do: a console has no settings to put back, and no jobs.
func (*Terminal) watchSignals() {}
