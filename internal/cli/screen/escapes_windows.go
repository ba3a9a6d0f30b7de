package screen

import "golang.org/x/sys/windows"

// enableEscapes asks the console to read escape sequences, which older ones print as text.
func enableEscapes(f file) bool {
	var mode uint32
	console := windows.Handle(f.Fd())
	return windows.GetConsoleMode(console, &mode) == nil &&
		windows.SetConsoleMode(console, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
