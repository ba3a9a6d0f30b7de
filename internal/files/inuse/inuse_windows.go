package inuse

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/windows"
)

// openAmong tries to open each file without sharing it.
func openAmong(files map[string]fs.FileInfo) map[string]bool {
	open := map[string]bool{}
	for path := range files {
		name, err := windows.UTF16PtrFromString(path)
		if err != nil {
			continue
		}
		handle, err := windows.CreateFile(name, windows.GENERIC_READ, 0, nil, windows.OPEN_EXISTING, 0, 0)
		if err == nil {
			_ = windows.CloseHandle(handle)
		}
		open[path] = errors.Is(err, windows.ERROR_SHARING_VIOLATION)
	}
	return open
}
