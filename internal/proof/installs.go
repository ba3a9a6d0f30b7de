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
	// packagesFolder lies in the state folder. It has a folder and a lock file for each install.
	packagesFolder  = "packages"
	downloadsFolder = "downloads"
	// layerFile is written last, so an install that lacks it was cut off.
	layerFile = "layer.json"
)

// installError says why a tree's dependencies could not be had. It is the project's or the machine's doing, not tenon's.
type installError struct{ why, output string }

func (e *installError) Error() string { return e.why }

// installed is what the installs for one run add to its copy.
type installed struct {
	layers []scratch.Layer
	// without lists the user's folders that the installs replace.
	without            []string
	uses               []func(*install.Env)
	readable, writable []string
}

// installAll installs what a run needs, or finds it installed. It returns an *installError if an install fails and the user's
// own packages cannot be used in its place.
func (t *trial) installAll(ctx context.Context, tree string, packageNeeds []packageNeed) (p installed, err error) {
	for _, d := range filter(packageNeeds, func(d packageNeed) bool { return d.need != notNeeded }) {
		err := t.installFor(ctx, tree, d, &p)
		failure, installFailed := errors.AsType[*installError](err)
		switch {
		case installFailed && d.need <= otherVersions:
			t.notes.add(sentence(failure.why) + " The checks used what this machine has instead.")
		case err != nil:
			return p, err
		case d.need == taintedPackages:
			t.notes.add(fmt.Sprintf("Installed packages of %s changed during the run, so the checks used a fresh set.", nameOf(d)))
		}
	}
	return p, nil
}

func nameOf(d packageNeed) string {
	if d.Dir == "." {
		return d.Tool
	}
	return d.Tool + " in " + d.Dir
}

// installFor makes one project's packages available, and adds to p what a run needs in order to use them.
func (t *trial) installFor(ctx context.Context, tree string, d packageNeed, p *installed) error {
	packages := filepath.Join(t.opts.StateDir, packagesFolder)
	target := install.Target{Downloads: filepath.Join(packages, downloadsFolder), Found: d.found, Tainted: d.need == taintedPackages}
	// The install's folder is named after its recipe, so the recipe is first made without a folder, and then again with it.
	recipe, err := d.Recipe(t.packageSource.machine, target)
	if err != nil {
		return &installError{why: fmt.Sprintf("the dependencies for %s could not be installed: %v", nameOf(d), err)}
	}
	now := time.Now()
	_ = os.Chtimes(target.Downloads, now, now) // so that Sweep sees the folder in use; it may not exist yet
	if d.Fetches {
		p.uses = append(p.uses, recipe.Use)
		p.writable = append(p.writable, filepath.Join(target.Downloads, strings.ToLower(d.Tool)))
		return nil
	}
	target.Folder = filepath.Join(packages, t.installKey(d, recipe))
	if recipe, err = d.Recipe(t.packageSource.machine, target); err != nil {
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

// installKey returns a digest of all that decides what an install produces.
func (t *trial) installKey(d packageNeed, recipe install.Recipe) string {
	s := t.packageSource
	marks := []any{cacheFormat, s.machine.Checkout, s.stock.Mounts, d.Dir, d.Tool, d.Digest, recipe.Script, recipe.Seeds}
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
func (t *trial) installOnce(ctx context.Context, tree string, d packageNeed, recipe install.Recipe, target install.Target) (layer scratch.Layer, err error) {
	release, err := lock(ctx, target.Folder+".lock", func() {})
	if err != nil {
		return layer, err
	}
	defer release()
	record := filepath.Join(target.Folder, layerFile)
	now := time.Now()
	text, err := os.ReadFile(record)
	if err == nil && json.Unmarshal(text, &layer) == nil {
		return layer, errors.Join(os.Chtimes(target.Folder, now, now), os.Chtimes(target.Folder+".lock", now, now))
	}
	if failure := t.packageSource.failureOf(target.Folder); failure != nil {
		return layer, failure
	}
	if err := errors.Join(deps.RemoveAll(target.Folder), os.MkdirAll(target.Folder, 0o700)); err != nil {
		return layer, err
	}
	t.progress("Installing the dependencies for %s, outside your checkout", nameOf(d))
	if layer, err = t.install(ctx, tree, d, recipe, target); err != nil {
		if failure, installFailed := errors.AsType[*installError](err); installFailed {
			t.packageSource.noteFailure(target.Folder, failure)
		}
		_ = deps.RemoveAll(target.Folder) // the next attempt removes whatever is left
		return layer, err
	}
	return layer, writeAtomically(record, layer)
}

// install runs a recipe in the sandbox, on a copy of the tree, and keeps what it added there.
func (t *trial) install(ctx context.Context, tree string, d packageNeed, recipe install.Recipe, target install.Target) (layer scratch.Layer, err error) {
	order := scratch.Order{Purpose: "install", Tree: tree, Dir: d.Dir, Stock: t.packageSource.stock, Seeds: recipe.Seeds}
	if recipe.Replaces {
		order.Without = d.found.Folders
	}
	lease, err := t.copies.Lease(ctx, order)
	if err != nil {
		return layer, err
	}
	defer lease.Release()
	for _, name := range recipe.Settings {
		if err := lease.Lend(name, toolchain.WithoutCredentials(t.packageSource.readCheckout(name))); err != nil {
			return layer, err
		}
	}
	box, err := t.openBox(lease, installed{writable: []string{target.Folder, target.Downloads}})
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
	why := cmp.Or(box.Cause(result.Output), result.NotSetUp, likeliestError(result.Output))
	if result.TimedOut {
		why = "that took too long; --check-timeout sets the limit"
	}
	why = fmt.Sprintf("the dependencies for %s could not be installed: %s", nameOf(d), t.opts.Mask(why))
	return layer, &installError{why: why, output: t.opts.Mask(result.Output)}
}
