package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/tenon/tenon/internal/files/stamp"
)

// StandInPrefix begins the text that a tree holds in place of a file that is larger than MaxFileSize or cannot be
// read. The text changes when the file does. It must never be written back over the file.
const StandInPrefix = "tenon stand-in, content not recorded: "

const reasonTooLarge = "too large"

// streamAbove is the size above which a file is streamed instead of being held in memory.
const streamAbove = 1 << 20

// blobSink turns content into an object id.
type blobSink interface {
	blob(data []byte) (objectID, error)
	// largeBlob fails with io.EOF if content is shorter than size.
	largeBlob(content io.ReaderAt, size int64) (objectID, error)
}

// examine returns a file's record as of now, reading it only if it may have changed. A file that has vanished, or has
// become something that git cannot hold, gets the zero record.
func (r *recorder) examine(file plannedFile, sink blobSink) (now record, linked bool, err error) {
	path := onDisk(r.root, file.folder.path+file.entry.name)
	began := time.Now()
	info, err := os.Lstat(path)
	if isOutOfReach(err) || (err == nil && !isRecordable(info.Mode())) {
		return record{}, false, nil
	}
	if err != nil {
		return record{}, false, err
	}
	now.mode = gitMode(info.Mode())
	now.permissions = permissionsOf(info, r.store.umask())
	now.stamp = stamp.Of(info)
	linked = stamp.HasOtherLinks(info)
	before := file.entry.record
	unchanged := before.stamp == now.stamp && before.mode == now.mode
	if unchanged && !file.written {
		now.id = before.id
		return now, linked, nil
	}
	now.id, err = readBlob(path, info, sink)
	if errors.Is(err, errVanished) {
		return record{}, false, nil
	}
	if !now.stamp.SettledAt(began) {
		now.stamp = stamp.Stamp{}
	}
	return now, linked, err
}

var errVanished = errors.New("the file is no longer there")

func gitMode(mode fs.FileMode) uint32 {
	switch {
	case mode&fs.ModeSymlink != 0:
		return modeSymlink
	case mode&0o100 != 0:
		return modeExecutable
	}
	return modeFile
}

func readBlob(path string, info fs.FileInfo, sink blobSink) (objectID, error) {
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := os.Readlink(path)
		if err != nil {
			return objectID{}, errVanished
		}
		return sink.blob([]byte(filepath.ToSlash(target)))
	}
	if info.Size() > MaxFileSize {
		return sink.blob(standIn(reasonTooLarge, info))
	}
	f, err := os.OpenFile(path, stamp.OpenFlags, 0)
	if err != nil {
		return blobAfterReadError(path, sink, err)
	}
	defer f.Close()
	if info.Size() > streamAbove {
		id, err := sink.largeBlob(f, info.Size())
		if errors.Is(err, io.EOF) {
			return sink.blob(standIn("shrank while it was read", info))
		}
		return id, err
	}
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err := data.ReadFrom(io.LimitReader(f, info.Size())); err != nil {
		return blobAfterReadError(path, sink, err)
	}
	return sink.blob(data.Bytes())
}

// blobAfterReadError decides what a failure to open or read a file means. Only running out of file descriptors fails the
// snapshot, because that says nothing about the file.
func blobAfterReadError(path string, sink blobSink, fault error) (objectID, error) {
	if isOutOfDescriptors(fault) {
		return objectID{}, fault
	}
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return objectID{}, errVanished
	}
	return sink.blob(standIn("unreadable", info))
}

// standIn returns the text that a tree has in place of a file's content, which describes the file by its stamp. It
// first lets the clock's tick pass, so that the next write changes the stamp.
func standIn(reason string, info fs.FileInfo) []byte {
	s := stamp.Of(info)
	if !s.SettledAt(time.Now()) {
		time.Sleep(stamp.FineTick)
	}
	return fmt.Appendf(nil, "%s%s\nsize %d\nmodified %d\nchanged %d\n", StandInPrefix, reason, s.Size, s.Modified, s.Changed)
}
