//go:build unix

package e2e

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// probes are for what it is not enough to find on the PATH: a module, or a program that may be a version manager's
// stub or live in the user's home, which a rig replaces.
var probes = map[string]string{
	"python3":         "python3 -c 'import unittest'",
	"pytest":          "pytest --version",
	"/usr/bin/pytest": "/usr/bin/pytest --version",
	"psycopg2":        `printf 'import psycopg2\ndef test(): pass\n' > test_it.py && pytest -q`,
	"node":            "node -e 'process.exit(parseInt(process.versions.node) < 20 ? 1 : 0)'",
	"npm":             "npm --version",
	"pnpm":            "COREPACK_ENABLE_NETWORK=0 pnpm --version",
	"cargo":           "cargo --version && command -v cc",
	"perl":            "perl -MPOSIX -e 1",
}

// probed holds, for each name, a function that says why it cannot be used.
var probed sync.Map

// need skips a test that lacks a program or a module, except in CI.
func need(t testing.TB, names ...string) {
	t.Helper()
	for _, name := range names {
		check, _ := probed.LoadOrStore(name, sync.OnceValue(func() error { return probe(name) }))
		if err := check.(func() error)(); err != nil && os.Getenv("CI") == "true" {
			t.Fatalf("%s cannot be used: %v", name, err)
		} else if err != nil {
			t.Skipf("%s cannot be used: %v", name, err)
		}
	}
}

func probe(name string) error {
	script, hasProbe := probes[name]
	if !hasProbe {
		_, err := exec.LookPath(name)
		return err
	}
	home, err := os.MkdirTemp("", "tenon-probe-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir = home
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, rustupHome()}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", script, err, tailOf(string(out)))
	}
	return nil
}

// rustupHome is the variable that lets Cargo find its toolchain from another home.
func rustupHome() string {
	home, _ := os.UserHomeDir() // without one, there is no toolchain to find
	return "RUSTUP_HOME=" + cmp.Or(os.Getenv("RUSTUP_HOME"), filepath.Join(home, ".rustup"))
}
