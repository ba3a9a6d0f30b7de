package proc

import "time"

// outputTimeout bounds the wait for a pipe that a background process holds
// open. Anonymous pipes on Windows have no read deadline.
const outputTimeout = 200 * time.Millisecond

func (p *pipe) pump(buf []byte) {
	_ = p.copy(buf)
	close(p.delivered)
}

func (p *pipe) finish() {
	select {
	case <-p.delivered:
	case <-time.After(outputTimeout):
	}
	p.detach()
}
