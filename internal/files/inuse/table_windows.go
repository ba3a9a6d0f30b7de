package inuse

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/windows"
)

// table is empty, since Windows answers for each file.
type table struct{}

func readTable() table { return table{} }

// has tries to open the file without sharing it.
func (table) has(path string, _ fs.FileInfo) bool {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return false
	}
	handle, err := windows.CreateFile(name, windows.GENERIC_READ, 0, nil, windows.OPEN_EXISTING, 0, 0)
	if err == nil {
		_ = windows.CloseHandle(handle)
	}
	return errors.Is(err, windows.ERROR_SHARING_VIOLATION)
}

// removed knows of none, as Windows refuses to remove a file that a process has open.
func (table) removed(string) string { return "" }

func isOpenAtAll(string) bool { return false }
