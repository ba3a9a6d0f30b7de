package runner_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/sandbox/proc"
)

// BenchmarkOverhead runs a stand-in for the go command that does nothing, with and without Run around it.
func BenchmarkOverhead(b *testing.B) {
	root := b.TempDir()
	if err := os.WriteFile(filepath.Join(root, "go"), []byte("#!/bin/sh\n"), 0o755); err != nil {
		b.Fatal(err)
	}
	shell := proc.NewShell(proc.ShellOptions{Env: os.Environ()})
	defer shell.Close()
	job := runner.Job{Check: runner.Check{Kind: runner.KindTest, Dir: ".", Command: "./go test ./..."}, Shell: shell, Root: root, Scratch: b.TempDir()}
	b.Run("plain", func(b *testing.B) {
		for b.Loop() {
			if _, err := shell.Run(b.Context(), proc.Command{Script: job.Check.Command, Dir: root}); err != nil {
				b.Fatal(err)
			}
		}
	})
	b.Run("Run", func(b *testing.B) {
		for b.Loop() {
			if result, err := ecosystem.Run(b.Context(), job); err != nil || result.ExitCode != 0 {
				b.Fatal(result, err)
			}
		}
	})
}
