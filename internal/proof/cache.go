package proof

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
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
)

const (
	cacheFolder = "proofs"
	turnFile    = "turn.lock"
	// cacheFormat changes whenever a kept result would be read differently.
	cacheFormat = 3
	// cacheLifetime bounds the harm of a change to the machine that no fingerprint sees.
	cacheLifetime = 7 * 24 * time.Hour
	// lockPoll is how often a lock that another has taken is tried again.
	lockPoll = 15 * time.Millisecond
)

// resultCache stores results by key: in memory for one Prover, and on disk for all.
type resultCache struct {
	dir    string
	mu     sync.Mutex
	memory map[string]runner.Result
}

func newResultCache(dir string) *resultCache {
	return &resultCache{dir: dir, memory: map[string]runner.Result{}}
}

// cacheLevel says where a stored result may be taken from.
type cacheLevel int

const (
	// fromMemory takes only this Prover's own results. It is for the new tree, which each verify tests again.
	fromMemory cacheLevel = iota
	// fromDisk also takes those of earlier proofs.
	fromDisk
)

func (k *resultCache) get(key string, r cacheLevel) (runner.Result, bool) {
	k.mu.Lock()
	result, ok := k.memory[key]
	k.mu.Unlock()
	if ok || r == fromMemory {
		return result, ok
	}
	name := filepath.Join(k.dir, key+".json")
	if info, err := os.Stat(name); err != nil || time.Since(info.ModTime()) > cacheLifetime {
		return result, false
	}
	content, err := os.ReadFile(name)
	return result, err == nil && json.Unmarshal(content, &result) == nil
}

// put stores a result. One that met an obstacle, or in which everything was broken, is not stored, since the cause may
// pass. It goes to disk only if a later proof could check each of its failures by running that again. A failure to write
// costs only time, and is not reported.
func (k *resultCache) put(key string, check runner.Check, result runner.Result) {
	allBroken := slices.ContainsFunc(result.Broken, func(b runner.Breakage) bool { return b.Unit == "" })
	if len(result.Obstacles()) > 0 || allBroken {
		return
	}
	k.mu.Lock()
	k.memory[key] = result
	k.mu.Unlock()
	exitCodeIsExplained := result.ExitCode == 0 || !result.ByTest || result.HasFailure()
	if check.Kind == runner.KindTest && !result.TimedOut && exitCodeIsExplained {
		_ = writeAtomically(filepath.Join(k.dir, key+".json"), result)
	}
}

// writeAtomically replaces a file with a value as JSON. It does not sync: a file that a crash cut short does not parse, and
// counts as absent.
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

// lock takes a file lock, which also excludes other goroutines. It calls waiting once if it has to wait.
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

// resultKey returns a digest of a job and of all around it that can change its result.
func (t *trial) resultKey(ctx context.Context, j job) string {
	projects, _ := t.projectsOf(ctx, j.tree) // if the tree cannot be read, running the job reports that
	o := t.opts
	text, _ := json.Marshal([]any{ // plain data
		cacheFormat, j.tree, j.check, j.selection, j.without, j.timeLimit > 0, toolchainMarks(j.check),
		o.Workspace.Store(), o.Sandbox.Kind(), o.Sandbox.Fingerprint(), t.packageSource.fingerprint(projects, j.check),
	})
	return digest(text)
}

// compiledFolder returns where a check's runner keeps compiled code, or "" if it keeps none. Only a run of an old tree may write there,
// so that a change cannot put other code in the place of a file. Checks that may read different files have different folders.
func (p *Prover) compiledFolder(check runner.Check) string {
	if !ecosystem.RunnerOf(check).KeepsCompiled {
		return ""
	}
	name := digest(fmt.Appendf(nil, "%q %q %q", p.copies.Checkout(), p.opts.Sandbox.Fingerprint(), p.opts.Settings.KeepIgnored))
	return filepath.Join(p.cache.dir, name+".compiled")
}

// provideCompiled opens that folder to a job.
func (p *Prover) provideCompiled(j job, provided *installed) {
	switch folder := p.compiledFolder(j.check); {
	case folder == "" || os.MkdirAll(folder, 0o700) != nil: // the runner then compiles everything
	case j.isOldTree:
		provided.writable = append(provided.writable, folder)
	default:
		provided.readable = append(provided.readable, folder)
	}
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
