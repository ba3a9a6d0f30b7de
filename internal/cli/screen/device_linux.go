package screen

import "golang.org/x/sys/unix"

// The requests that get and set a terminal's settings.
const getMode, setMode = unix.TCGETS, unix.TCSETS
