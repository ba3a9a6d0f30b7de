package proc

import "time"

// lingerForOutput bounds the wait for a pipe that a background process holds
// open. Anonymous pipes on Windows have no read deadline.
const lingerForOutput = 200 * time.Millisecond

func (p *pipe) pump(buf []byte) {
	_ = p.copy(buf)
	close(p.delivered)
}

func (p *pipe) finish() {
	select {
	case <-p.delivered:
	case <-time.After(lingerForOutput):
	}
	p.detach()
}
