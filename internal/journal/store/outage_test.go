//go:build unix

package store

import (
	"io"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tenon/tenon/event"
)

// cutter relays to a port on loopback, and ends the connection that carries a chosen byte of the server's answers.
type cutter struct {
	port string
	// left counts down to that byte.
	left atomic.Int64
}

func cutBefore(t *testing.T, port string) *cutter {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	c := &cutter{}
	_, c.port, _ = net.SplitHostPort(listener.Addr().String())
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go c.relay(client, port)
		}
	}()
	return c
}

func (c *cutter) relay(client net.Conn, port string) {
	defer client.Close()
	server, err := net.Dial("tcp", "127.0.0.1:"+port)
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		_, _ = io.Copy(server, client) // either side may go
		server.Close()
	}()
	for buffer := make([]byte, 4096); ; {
		n, err := server.Read(buffer)
		if left := int(c.left.Add(-int64(n))); left <= 0 && left+n > 0 {
			n, err = left+n-1, io.EOF
		}
		if _, lost := client.Write(buffer[:n]); err != nil || lost != nil {
			return
		}
	}
}

// aCutConnectionChangesNothing cuts each of a round's answers in turn, a commit's and a list of rows included.
func aCutConnectionChangesNothing(t *testing.T, s *Store, c *cutter) {
	const stride = 11 // no answer is shorter
	long := &event.Notice{Text: strings.Repeat("x", 40)}
	at := int64(1)
	for cut := true; cut && !t.Failed(); at += stride {
		run := must(s.NewID())
		w := begin(t, s, run, "/p")
		c.left.Store(at)
		id, err := s.Post(run, Message, "once")
		check(t, err, nil)
		mail, err := w.Mail()
		check(t, err, nil)
		check(t, mail, []Mail{{id, Message, "once"}})
		check(t, w.Append(records(run, 2, long, long), []int64{id}), nil)
		events, err := s.Events(run)
		check(t, err, nil)
		check(t, len(events), 3)
		cut = c.left.Swap(0) <= 0
		check(t, w.Close(), nil)
	}
	t.Logf("cut up to byte %d", at)
	if at < 500 {
		t.Error("too few answers were cut")
	}
}
