package store

import (
	"sync"
	"time"
)

// mailInterval is how soon a writer hears of mail from another process.
const mailInterval = 100 * time.Millisecond

// mailWatcher polls for the mail of all this process's writers in one query, for as long as there are any.
type mailWatcher struct {
	mu      sync.Mutex
	writers map[*Writer]chan struct{}
	polling bool
}

// MailDue is signalled while mail waits for the run.
func (w *Writer) MailDue() <-chan struct{} {
	p := &w.store.mailWatcher
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.writers == nil {
		p.writers = map[*Writer]chan struct{}{}
	}
	if p.writers[w] == nil {
		p.writers[w] = make(chan struct{}, 1)
	}
	if !p.polling {
		p.polling = true
		go w.store.pollMail()
	}
	return p.writers[w]
}

func (p *mailWatcher) forget(w *Writer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.writers, w)
}

func (s *Store) pollMail() {
	for {
		time.Sleep(mailInterval)
		runs, _ := s.ids("SELECT DISTINCT run FROM mail") // after an error, the next round looks again
		s.mailWatcher.notify(runs)
		if !s.mailWatcher.keepPolling() {
			return
		}
	}
}

// notify signals MailDue for the writers of these runs.
func (p *mailWatcher) notify(runs []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, run := range runs {
		for w, due := range p.writers {
			if w.run != run {
				continue
			}
			select {
			case due <- struct{}{}:
			default:
			}
		}
	}
}

// keepPolling reports whether any writer is left. If none is, it notes that the polling goroutine is about to end.
func (p *mailWatcher) keepPolling() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.polling = len(p.writers) > 0
	return p.polling
}
