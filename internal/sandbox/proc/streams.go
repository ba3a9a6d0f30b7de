package proc

import (
	"io"
	"os"
	"reflect"
	"sync"
	"time"
)

// streams carries one command's output. Both fields hold the same pipe when both streams go to one writer.
type streams struct{ stdout, stderr *pipe }

func openStreams(stdout, stderr io.Writer) (streams, error) {
	first, err := openPipe(stdout)
	if err != nil || sameWriter(stdout, stderr) {
		return streams{first, first}, err
	}
	second, err := openPipe(stderr)
	if err != nil {
		first.writeEnd.Close()
	}
	return streams{first, second}, err
}

func sameWriter(a, b io.Writer) bool {
	return (a == nil || reflect.ValueOf(a).Comparable()) && a == b
}

func (s streams) closeWriteEnds() {
	s.stdout.writeEnd.Close()
	s.stderr.writeEnd.Close()
}

// finish delivers what has been written so far and then lets go of the writers.
func (s streams) finish() {
	s.stdout.finish()
	s.stderr.finish()
}

// pipe copies to a writer until finish. After that it reads on and discards,
// so that a background process neither blocks on it nor dies of SIGPIPE.
type pipe struct {
	readEnd, writeEnd *os.File
	// delivered is closed when all that was written before finish has been copied.
	delivered chan struct{}

	mu sync.Mutex
	to io.Writer
}

var pipeBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

func openPipe(to io.Writer) (*pipe, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	p := &pipe{readEnd: r, writeEnd: w, delivered: make(chan struct{}), to: to}
	go func() {
		defer r.Close()
		buf := pipeBuffers.Get().(*[32 << 10]byte)
		defer pipeBuffers.Put(buf)
		p.pump(buf[:])
	}()
	return p, nil
}

// copy reads until the first error, which it returns.
// Once a command has printed much, it lets the output gather between reads. To wake for each of the command's writes would
// cost more than to read them.
func (p *pipe) copy(buf []byte) error {
	const muchOutput, gatherTime = 4 << 20, time.Millisecond
	isWide := sync.OnceValue(func() bool { return widen(p.readEnd) })
	for total := int64(0); ; {
		n, err := p.readEnd.Read(buf)
		p.deliver(buf[:n])
		if err != nil {
			return err
		}
		total += int64(n)
		if total > muchOutput && n < len(buf) && isWide() {
			time.Sleep(gatherTime)
		}
	}
}

// deliver passes output on to the writer. It drops a writer that fails, since the command must not notice.
func (p *pipe) deliver(data []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.to == nil || len(data) == 0 {
		return
	}
	if _, err := p.to.Write(data); err != nil {
		p.to = nil
	}
}

func (p *pipe) detach() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.to = nil
}
