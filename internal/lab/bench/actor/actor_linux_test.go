package actor

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// tested is a suspendable actor inside this process, whose state the test reads from its files.
type tested struct {
	*testing.T
	*Client
	dir string
}

func start(t *testing.T, dir string) tested {
	in, toActor := io.Pipe()
	fromActor, out := io.Pipe()
	go func() { out.CloseWithError(serve(dir, true, in, out)) }()
	t.Cleanup(func() { toActor.Close() })
	return tested{t, NewClient(toActor, fromActor), dir}
}

func (a tested) do(kind Kind, key string, size int64) Reply {
	a.Helper()
	reply, err := a.Do(Op{Kind: kind, Key: key, Size: size}, nil)
	if err != nil {
		a.Fatal(err)
	}
	return reply
}

func (a tested) read(folder, key string) []byte {
	a.Helper()
	data, err := os.ReadFile(filepath.Join(folder, key))
	if err != nil {
		a.Fatal(err)
	}
	return data
}

// rewrites checks which blocks of 100 bytes an op changes, with an x for each.
func (a tested) rewrites(kind Kind, size int64, want string) {
	a.Helper()
	before := a.read(ArraysDir(a.dir), "a")
	reply := a.do(kind, "a", size)
	got, after := "", array(a.read(ArraysDir(a.dir), "a")).data()
	for i := 0; i < len(after); i += 100 {
		got += map[bool]string{true: ".", false: "x"}[i+100 <= len(before) && bytes.Equal(before[i:i+100], after[i:i+100])]
	}
	if got != want || reply.Bytes != int64(100*strings.Count(want, "x")) {
		a.Errorf("%s of %d rewrote %s and counted %d bytes, want %s", kind, size, got, reply.Bytes, want)
	}
}

func TestArraysAreRewrittenFromACursorThatSurvivesSuspension(t *testing.T) {
	a := start(t, t.TempDir())
	a.do(FillRAM, "a", 500)
	a.rewrites(ChurnRAM, 300, "xxx..")
	a.do(Release, "", 0)
	a = start(t, a.dir)
	a.rewrites(ChurnRAM, 300, "x..xx")
	a.rewrites(FillRAM, 200, "xx...")
	a.rewrites(ChurnRAM, 100, ".x...")
	a.rewrites(ChurnRAM, 9000, "xxxxx")
	a.rewrites(ChurnRAM, 100, "..x..")
	a.rewrites(FillRAM, 600, "xxxxxx")
	a.rewrites(ChurnRAM, 100, "x.....")
}

func TestAWalkReadsOneByteOfEachPage(t *testing.T) {
	a := start(t, t.TempDir())
	for range 8 { // one XOR is right by chance once in 256
		a.do(FillRAM, "a", 8193)
		data := a.read(ArraysDir(a.dir), "a")
		if got := a.do(WalkRAM, "a", 0); got.Bytes != 8193 || got.XOR != data[0]^data[4096]^data[8192] {
			t.Fatalf("got %+v", got)
		}
	}
}

func TestFilesAreReplacedAndReadWhole(t *testing.T) {
	a := start(t, t.TempDir())
	holds := func(want []byte) {
		t.Helper()
		for _, kind := range []Kind{ReadDiskDigest, ReadDiskData} {
			if got := a.do(kind, "f", 0); got.Bytes != int64(len(want)) || got.SHA256 != fmt.Sprintf("%x", sha256.Sum256(want)) {
				t.Errorf("%s: got %+v for %d bytes", kind, got, len(want))
			}
		}
	}
	a.do(WriteDisk, "f", 2*chunkSize+1)
	written := a.read(FilesDir(a.dir), "f")
	if len(written) != 2*chunkSize+1 || bytes.Equal(written[:chunkSize], written[chunkSize:2*chunkSize]) {
		t.Errorf("wrote %d bytes, or a chunk twice", len(written))
	}
	holds(written)
	if _, err := a.Do(Op{Kind: Ingest, Key: "f", Size: 5}, []byte("hello, and more")); err != nil {
		t.Fatal(err)
	}
	a.do(FillRAM, "f", 100)
	holds([]byte("hello"))
	if info, err := os.Stat(filepath.Join(FilesDir(a.dir), "f")); err != nil || info.Mode() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestAnActorGoesOnAfterAFailedOp(t *testing.T) {
	a := start(t, t.TempDir())
	for _, op := range []Op{{Kind: Ingest, Key: "no/folder", Size: 3 * chunkSize}, {Kind: ReadDiskData, Key: "f"}, {Kind: WalkRAM, Key: "a"}, {Kind: Dwell}} {
		if _, err := a.Do(op, make([]byte, op.Size)); err == nil || errors.Is(err, ErrGone) {
			t.Errorf("%s: got %v", op.Kind, err)
		}
		if _, err := a.Do(Op{Kind: Ping, Message: "there?"}, nil); err != nil {
			t.Fatal(err)
		}
	}
}

func TestABurnLastsItsTime(t *testing.T) {
	began := time.Now()
	reply, err := start(t, t.TempDir()).Do(Op{Kind: BurnCPU, Millis: 300, Parallel: 2}, nil)
	if took := time.Since(began); err != nil || took < 300*time.Millisecond || reply.Iterations == 0 || reply.CPU <= 0 {
		t.Errorf("got %+v and %v after %v", reply, err, took)
	}
}

func TestTheSweeperIgnoresANameThatWasCutShort(t *testing.T) {
	named, parent := t.TempDir(), t.TempDir()
	if err := sweep(strings.NewReader(named + "\x00" + parent)); err != nil {
		t.Fatal(err)
	}
	_, gone := os.Stat(named)
	if _, kept := os.Stat(parent); gone == nil || kept != nil {
		t.Errorf("the named folder: %v; the other: %v", gone, kept)
	}
}
