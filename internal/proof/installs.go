package proof

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/install"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/git/scratch"
	"github.com/tenon/tenon/internal/git/scratch/deps"
	"github.com/tenon/tenon/internal/sandbox/toolchain"
)

const (
	// packagesFolder holds, below the state folder, one folder for each install, beside its lock.
	packagesFolder  = "packages"
	downloadsFolder = "downloads"
	// layerFile is written last, so an install that lacks it was cut off.
	layerFile = "layer.json"
)

// installError says why a tree's dependencies could not be had. It is the project's or the machine's doing, not tenon's.
type installError struct{ why, output string }

func (e *installError) Error() string { return e.why }

// provision is what the installs for one run add to its copy.
type provision struct {
	layers []scratch.Layer
	// without lists the user's folders that the installs replace.
	without            []string
	uses               []func(*install.Env)
	readable, writable []string
}

// provide installs what the demands need, or finds it installed. The error is an *installError where that cannot be
// done and the user's own packages will not serve.
func (t *trial) provide(ctx context.Context, tree string, demands []demand) (p provision, err error) {
	for _, d := range filter(demands, func(d demand) bool { return d.need != notNeeded }) {
		err := t.provideFor(ctx, tree, d, &p)
		failure, isProjects := errors.AsType[*installError](err)
		switch {
		case isProjects && d.need <= otherVersions:
			t.notes.add(sentence(failure.why) + " The checks used what this machine has instead.")
		case err != nil:
			return p, err
		case d.need == taintedPackages:
			t.notes.add(fmt.Sprintf("Installed packages of %s changed during the run, so the checks used a fresh set.", nameOf(d)))
		}
	}
	return p, nil
}

func nameOf(d demand) string {
	if d.Dir == "." {
		return d.Tool
	}
	return d.Tool + " in " + d.Dir
}

func (t *trial) provideFor(ctx context.Context, tree string, d demand, p *provision) error {
	packages := filepath.Join(t.opts.StateDir, packagesFolder)
	target := install.Target{Downloads: filepath.Join(packages, downloadsFolder), Found: d.found, Tainted: d.need == taintedPackages}
	// The recipe for no folder in particular names the folder.
	recipe, err := d.Recipe(t.supply.machine, target)
	if err != nil {
		return &installError{why: fmt.Sprintf("the dependencies for %s could not be installed: %v", nameOf(d), err)}
	}
	now := time.Now()
	_ = os.Chtimes(target.Downloads, now, now) // it keeps a sweep away, if the folder is there yet
	if d.Fetches {
		p.uses = append(p.uses, recipe.Use)
		p.writable = append(p.writable, filepath.Join(target.Downloads, strings.ToLower(d.Tool)))
		return nil
	}
	target.Folder = filepath.Join(packages, t.installKey(d, recipe))
	if recipe, err = d.Recipe(t.supply.machine, target); err != nil {
		return err
	}
	layer, err := t.installOnce(ctx, tree, d, recipe, target)
	if err != nil {
		return err
	}
	p.layers = append(p.layers, layer)
	p.readable = append(p.readable, target.Folder)
	if recipe.Replaces {
		p.without = append(p.without, d.found.Folders...)
	}
	if recipe.Use != nil {
		p.uses = append(p.uses, recipe.Use)
	}
	return nil
}

func (t *trial) installKey(d demand, recipe install.Recipe) string {
	s := t.supply
	marks := []any{keptFormat, s.machine.Checkout, s.stock.Mounts, d.Dir, d.Tool, d.Digest, recipe.Script, recipe.Seeds}
	for _, program := range recipe.Toolchain {
		if info, err := os.Stat(program); err == nil {
			marks = append(marks, program, info.Size(), info.ModTime().UnixNano())
		}
	}
	for _, dir := range runner.Upwards(d.Dir) {
		for _, name := range ecosystem.VersionFiles() {
			marks = append(marks, s.readCheckout(path.Join(dir, name)))
		}
	}
	text, _ := json.Marshal(marks) // plain data
	return digest(text)
}

// installOnce returns an install's layer. Whoever wants one that is being made, in any process, waits for it.
func (t *trial) installOnce(ctx context.Context, tree string, d demand, recipe install.Recipe, target install.Target) (layer scratch.Layer, err error) {
	release, err := lock(ctx, target.Folder+".lock", func() {})
	if err != nil {
		return layer, err
	}
	defer release()
	record := filepath.Join(target.Folder, layerFile)
	now := time.Now()
	if text, err := os.ReadFile(record); err == nil && json.Unmarshal(text, &layer) == nil {
		return layer, errors.Join(os.Chtimes(target.Folder, now, now), os.Chtimes(target.Folder+".lock", now, now))
	}
	if failure := t.supply.failureOf(target.Folder); failure != nil {
		return layer, failure
	}
	if err := errors.Join(deps.RemoveAll(target.Folder), os.MkdirAll(target.Folder, 0o700)); err != nil {
		return layer, err
	}
	t.progress("Installing the dependencies for %s, outside your checkout", nameOf(d))
	if layer, err = t.install(ctx, tree, d, recipe, target); err != nil {
		if failure, isProjects := errors.AsType[*installError](err); isProjects {
			t.supply.noteFailure(target.Folder, failure)
		}
		_ = deps.RemoveAll(target.Folder) // the next attempt does too
		return layer, err
	}
	return layer, writeAtomically(record, layer)
}

func (s *supply) failureOf(key string) *installError {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failures[key]
}

func (s *supply) noteFailure(key string, failure *installError) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failures[key] = failure
}

// install runs a recipe in the sandbox, on a copy of the tree, and keeps what it added there.
func (t *trial) install(ctx context.Context, tree string, d demand, recipe install.Recipe, target install.Target) (layer scratch.Layer, err error) {
	order := scratch.Order{Purpose: "install", Tree: tree, Dir: d.Dir, Stock: t.supply.stock, Seeds: recipe.Seeds}
	if recipe.Replaces {
		order.Without = d.found.Folders
	}
	lease, err := t.copies.Lease(ctx, order)
	if err != nil {
		return layer, err
	}
	defer lease.Release()
	for _, name := range recipe.Settings {
		if err := lease.Lend(name, toolchain.WithoutCredentials(t.supply.readCheckout(name))); err != nil {
			return layer, err
		}
	}
	box, err := t.openBox(lease, provision{writable: []string{target.Folder, target.Downloads}})
	if err != nil {
		return layer, err
	}
	defer box.Close()
	check := runner.Check{Kind: runner.KindBuild, Dir: d.Dir, Command: recipe.Script}
	result, err := t.runCheck(ctx, lease, box, job{check: check})
	if err := errors.Join(err, box.Close()); err != nil {
		return layer, err
	}
	if result.ExitCode == 0 {
		return lease.Harvest(filepath.Join(target.Folder, "files"), recipe.Generates)
	}
	why := cmp.Or(box.Cause(result.Output), result.NotSetUp, gistOf(result.Output))
	if result.TimedOut {
		why = "that took too long; --check-timeout sets the limit"
	}
	return layer, &installError{fmt.Sprintf("the dependencies for %s could not be installed: %s", nameOf(d), t.opts.Mask(why)), t.opts.Mask(result.Output)}
}

// gistOf picks the line of an installer's output that most likely says what went wrong.
func gistOf(output string) string {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	for _, marks := range [][]string{{"no matching", "not found", "could not", "cannot", "failed to"}, {"error"}} {
		if at := slices.IndexFunc(lines, func(line string) bool { return mentionsAny(line, marks...) }); at >= 0 {
			return clip(strings.TrimSpace(lines[at]), 300)
		}
	}
	return clip(strings.TrimSpace(lines[len(lines)-1]), 300)
}
