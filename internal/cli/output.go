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
