package store

import (
	"sync"
	"time"
)

// mailInterval is how soon a writer hears of mail from another process.
const mailInterval = 100 * time.Millisecond

// postman looks for the mail of all this process's writers at once, for as long as there are any.
type postman struct {
	mu      sync.Mutex
	writers map[*Writer]chan struct{}
	atWork  bool
}

// MailDue is signalled while mail waits for the run.
func (w *Writer) MailDue() <-chan struct{} {
	p := &w.store.postman
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.writers == nil {
		p.writers = map[*Writer]chan struct{}{}
	}
	if p.writers[w] == nil {
		p.writers[w] = make(chan struct{}, 1)
	}
	if !p.atWork {
		p.atWork = true
		go w.store.deliver()
	}
	return p.writers[w]
}

func (p *postman) forget(w *Writer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.writers, w)
}

func (s *Store) deliver() {
	for more := true; more; {
		time.Sleep(mailInterval)
		runs, _ := s.ids("SELECT DISTINCT run FROM mail") // the next round looks again
		s.postman.ring(runs)
		more = s.postman.goesOn()
	}
}

func (p *postman) ring(runs []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, run := range runs {
		for w, bell := range p.writers {
			if w.run != run {
				continue
			}
			select {
			case bell <- struct{}{}:
			default:
			}
		}
	}
}

// goesOn reports whether any writer is left to look for.
func (p *postman) goesOn() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.atWork = len(p.writers) > 0
	return p.atWork
}
