package toolbox

import (
	"io"
	"io/fs"
	"os"
	"syscall"
)

// openNoWait is empty because Windows keeps pipes and devices out of folders.
const openNoWait = 0

func hasOtherLinks(at place, _ fs.FileInfo) bool {
	f, err := at.root.Open(at.real)
	if err != nil {
		return false
	}
	defer f.Close()
	var info syscall.ByHandleFileInformation
	return syscall.GetFileInformationByHandle(syscall.Handle(f.Fd()), &info) == nil && info.NumberOfLinks > 1
}

func copyOwnerAndMode(f *os.File, like fs.FileInfo) error { return f.Chmod(like.Mode()) }

// folder opens the files of one directory.
type folder struct{ root *os.Root }

func openFolder(root *os.Root, name string) (*folder, error) {
	dir, err := root.OpenRoot(name)
	return &folder{dir}, err
}

func (f *folder) close() { f.root.Close() }

// open opens a regular file and follows no link.
func (f *folder) open(name string) (io.ReadCloser, error) {
	info, err := f.root.Lstat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fs.ErrInvalid
	}
	return f.root.Open(name)
}
