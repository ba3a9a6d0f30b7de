package cli

import (
	"fmt"
	"os"
	"sync"
)

// checkedFile remembers its first failed write, so that lost results never pass for success.
type checkedFile struct {
	file      *os.File
	onFailure func()

	mu  sync.Mutex
	err error
}

func (c *checkedFile) Fd() uintptr { return c.file.Fd() }

func (c *checkedFile) Write(p []byte) (int, error) {
	n, err := c.file.Write(p)
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil && c.err == nil {
		c.err = fmt.Errorf("the output was lost: %w", err)
		c.onFailure()
	}
	return n, err
}

func (c *checkedFile) failure() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.err
}

// jobQueue does jobs in order, on a goroutine of its own. Adding one never waits.
type jobQueue struct {
	mu   sync.Mutex
	idle *sync.Cond
	jobs []func()
}

func newJobQueue() *jobQueue {
	b := new(jobQueue)
	b.idle = sync.NewCond(&b.mu)
	return b
}

func (b *jobQueue) add(job func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.jobs = append(b.jobs, job)
	if len(b.jobs) == 1 {
		go b.work()
	}
}

func (b *jobQueue) work() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for len(b.jobs) > 0 {
		job := b.jobs[0]
		b.mu.Unlock()
		job()
		b.mu.Lock()
		b.jobs = b.jobs[1:]
	}
	b.idle.Broadcast()
}

// wait returns once every job is done.
func (b *jobQueue) wait() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for len(b.jobs) > 0 {
		b.idle.Wait()
	}
}
