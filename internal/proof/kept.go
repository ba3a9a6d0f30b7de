package proof

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/git/scratch/deps"
)

const (
	keptFolder = "proofs"
	turnFile   = "turn.lock"
	// keptFormat changes whenever a kept result would be read differently.
	keptFormat = 2
	// keptFor bounds the harm of a change to the machine that no fingerprint sees.
	keptFor = 7 * 24 * time.Hour
	// lockPoll is how often a held lock is tried again.
	lockPoll = 15 * time.Millisecond
)

// keeper holds results by key: in memory for one Prover, and on disk for all.
type keeper struct {
	dir    string
	mu     sync.Mutex
	memory map[string]runner.Result
}

func newKeeper(dir string) *keeper { return &keeper{dir: dir, memory: map[string]runner.Result{}} }

// reach is how far back a result may come from.
type reach int

const (
	// fromMemory is for the tree under judgment, which each verify tests anew.
	fromMemory reach = iota
	fromDisk
)

func (k *keeper) get(key string, r reach) (runner.Result, bool) {
	k.mu.Lock()
	result, ok := k.memory[key]
	k.mu.Unlock()
	if ok || r == fromMemory {
		return result, ok
	}
	name := filepath.Join(k.dir, key+".json")
	if info, err := os.Stat(name); err != nil || time.Since(info.ModTime()) > keptFor {
		return result, false
	}
	content, err := os.ReadFile(name)
	return result, err == nil && json.Unmarshal(content, &result) == nil
}

// put keeps a result if a retry could check it later. A failure to write costs only time, and is not reported.
func (k *keeper) put(key string, check runner.Check, result runner.Result) {
	wholly := slices.ContainsFunc(result.Broken, func(b runner.Breakage) bool { return b.Unit == "" })
	if len(result.Obstacles()) > 0 || wholly {
		return
	}
	k.mu.Lock()
	k.memory[key] = result
	k.mu.Unlock()
	settled := result.ExitCode == 0 || !result.ByTest || len(result.Broken) > 0 ||
		slices.ContainsFunc(result.Tests, func(t runner.Test) bool { return t.Status == runner.Failed })
	if check.Kind == runner.KindTest && !result.TimedOut && settled {
		_ = writeAtomically(filepath.Join(k.dir, key+".json"), result)
	}
}

// writeAtomically does not sync: a file that a crash cut short does not parse, and counts as absent.
func writeAtomically(name string, value any) error {
	file, err := os.CreateTemp(filepath.Dir(name), "writing-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	if err := errors.Join(json.NewEncoder(file).Encode(value), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), name)
}

// lock takes a file lock, which also excludes other goroutines, and calls waiting if it is held.
func lock(ctx context.Context, name string, waiting func()) (release func(), err error) {
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return nil, err
	}
	file := flock.New(name)
	locked, err := file.TryLock()
	if err == nil && !locked {
		waiting()
		_, err = file.TryLockContext(ctx, lockPoll)
	}
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", name, err)
	}
	return func() { _ = file.Close() }, nil
}

// resultKey names a job's result in this trial's surroundings.
func (t *trial) resultKey(ctx context.Context, j job) string {
	projects, _ := t.projectsOf(ctx, j.tree) // a tree that cannot be read fails the run
	o := t.opts
	text, _ := json.Marshal([]any{ // plain data
		keptFormat, j.tree, j.check, j.selection, j.without, toolchainMarks(j.check),
		o.Workspace.Store(), o.Sandbox.Kind(), o.Sandbox.Fingerprint(), t.supply.fingerprint(projects, j.check),
	})
	return digest(text)
}

// toolchainMarks fingerprints the programs that a check may start, and the variables that steer them, without running any.
func toolchainMarks(check runner.Check) []string {
	programs := slices.Clone(ecosystem.RunnerOf(check).Programs)
	first, _, _ := strings.Cut(strings.TrimSpace(check.Command), " ")
	var marks []string
	for _, program := range append(programs, filepath.Base(first)) {
		name, _ := exec.LookPath(program) // one that is missing leaves no mark
		if info, err := os.Stat(name); err == nil {
			marks = append(marks, fmt.Sprint(name, info.Size(), info.ModTime().UnixNano()))
		}
	}
	for _, name := range ecosystem.SteeringVariables() {
		marks = append(marks, os.Getenv(name))
	}
	return marks
}

// Sweep removes the results and installs that were last used longer ago than unusedFor, and what killed proofs left behind.
func Sweep(stateDir string, unusedFor time.Duration, dryRun bool) (freedBytes int64, err error) {
	for _, folder := range []string{keptFolder, packagesFolder} {
		dir := filepath.Join(stateDir, folder)
		entries, _ := os.ReadDir(dir) // there is none before the first proof
		for _, entry := range entries {
			age := min(unusedFor, keptFor)
			if filepath.Ext(entry.Name()) != ".json" {
				age = max(unusedFor, 24*time.Hour) // it may belong to a proof that is under way
			}
			info, statErr := entry.Info()
			if statErr != nil || entry.Name() == turnFile || time.Since(info.ModTime()) < age {
				continue
			}
			name := filepath.Join(dir, entry.Name())
			freedBytes += sizeOf(name)
			if !dryRun {
				_ = os.Remove(filepath.Join(name, layerFile)) // first, so that an install that is half removed is not believed
				err = errors.Join(err, deps.RemoveAll(name))
			}
		}
	}
	return freedBytes, err
}

func sizeOf(root string) (size int64) {
	_ = filepath.Walk(root, func(_ string, info fs.FileInfo, err error) error { // what cannot be read counts as nothing
		if err == nil && info.Mode().IsRegular() {
			size += info.Size()
		}
		return nil
	})
	return size
}
