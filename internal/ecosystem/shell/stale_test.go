package shell_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/tenon/tenon/internal/testkit/runnertest"
)

func TestMain(m *testing.M) { runnertest.Main(m) }

func TestMakeDoesNotTrustAnOldProgram(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{
		"Makefile":   "test: src/cart.c\n\tcp src/cart.c test && sh ./test\n",
		"src/cart.c": "exit 1\n",
		"test":       "exit 0\n",
	}, "make")
	for name, age := range map[string]time.Duration{"src/cart.c": 2 * time.Hour, "test": time.Hour} {
		then := time.Now().Add(-age)
		p.Must(os.Chtimes(filepath.Join(p.Root, name), then, then))
	}
	runnertest.Same(t, p.Test("").ExitCode, 2)
}
