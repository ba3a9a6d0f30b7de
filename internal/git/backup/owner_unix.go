//go:build linux || darwin

package backup

import (
	"io/fs"
	"os"
	"syscall"
)

type owner struct{ User, Group int }

func ownerOf(info fs.FileInfo) owner {
	stat := info.Sys().(*syscall.Stat_t)
	return owner{int(stat.Uid), int(stat.Gid)}
}

func (o owner) give(path string) {
	_ = os.Lchown(path, o.User, o.Group) // only root can give a file away
}
