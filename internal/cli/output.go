package cli

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"sync"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/cli/screen"
	"github.com/tenon/tenon/internal/report/prose"
)

// verbatim is standard output for text that programs read, which must not be fitted to a terminal.
func (a *app) verbatim() io.Writer { return screen.Verbatim(a.stdout) }

// setOutput has help fitted to the terminal, and cobra's scripts for completion left as they are.
func (a *app) setOutput(root *cobra.Command) {
	root.SetOut(a.verbatim())
	help := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		if screen.IsTerminal(a.stdout) {
			// The text's own line breaks within a paragraph were made for another width.
			cmd.Long = regexp.MustCompile(`(\S)\n(\S)`).ReplaceAllString(cmd.Long, "$1 $2")
			cmd.SetOut(a.stdout)
		}
		help(cmd, args)
	})
}

func writeReceipt(to *screen.Stream, receipt event.Receipt, steps []prose.Step) {
	prose.ReceiptWith(to, to.Style(), to.Receipt(receipt), steps)
}

func writeBoard(to *screen.Stream, report event.LoopReport) {
	prose.Board(to, to.Style(), to.LoopReport(report))
}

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
