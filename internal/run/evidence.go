package run

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/git/withheld"
	"github.com/tenon/tenon/internal/proof"
)

// largeLockFile is the size from which a generated lock file's diff is named and not shown.
const largeLockFile = 16_000

// prove makes a proof of the newest tree. If the files have moved on, it leaves the engine to ask again.
func (r *Run) prove(ctx context.Context, p engine.Prove) error {
	if moved, err := r.freezeFiles(ctx); moved || err != nil {
		r.haltOn(err)
		return nil
	}
	request := proof.Request{Base: r.receipt().BaseTree, Tree: r.state.Tree(), Scope: p.Scope, Workflow: p.Workflow, Task: r.asked()}
	if err := r.record(&event.ProofStarted{Tree: request.Tree, Scope: p.Scope, Claim: p.Claim}); err != nil {
		return err
	}
	result, err := r.awaitProof(ctx, request)
	if err != nil {
		return err
	}
	// Tests fail on a full disk, and that says nothing of the change.
	if err := r.site.CheckSpace(); err != nil || result == nil {
		return err
	}
	if p.Scope == event.Full {
		result.Scope = event.Full
	}
	r.maskCode(result)
	return r.record(&event.ProofFinished{Proof: *result})
}

func (r *Run) maskCode(p *event.Proof) {
	if p.Strength == nil {
		return
	}
	masked := *p.Strength
	masked.Gaps = slices.Clone(masked.Gaps)
	for i, gap := range masked.Gaps {
		masked.Gaps[i].Code = r.mask(gap.Code)
	}
	p.Strength = &masked
}

// awaitProof returns no proof, and halts the run, if the checks could not be run.
func (r *Run) awaitProof(ctx context.Context, request proof.Request) (*event.Proof, error) {
	var result *event.Proof
	var failure error
	if err := r.await(func() { result, failure = r.site.Prover.Prove(ctx, request) }); err != nil {
		return nil, err
	}
	if failure != nil {
		r.haltOn(fmt.Errorf("the checks could not be run: %w", failure))
		return nil, nil //nolint:nilerr // the run is halted, and ends at the driver's next step
	}
	return result, nil
}

// brief gives a fresh stage the change's patch.
func (r *Run) brief(ctx context.Context, b engine.Brief) error {
	r.workplaces.closeReviewer()
	patch, err := r.patchForModels(ctx)
	unignored, listErr := r.site.UnignoredSecretFiles(ctx)
	oldCode, writeErr := r.writeOldCode(ctx)
	if err := errors.Join(err, listErr, writeErr); err != nil {
		r.haltOn(err)
		return nil
	}
	for _, name := range unignored {
		patch += fmt.Sprintf("\n[Not shown: %s holds secrets, and git does not ignore it. If the change caused that, it is a fault.]\n", name)
		if err := r.notice("Git does not ignore %s, which holds secrets. It is left out of the diff; ignore it before you commit.", name); err != nil {
			return err
		}
	}
	opened := r.state.Briefed(b, r.site.MaskOutput(patch))
	opened.OldCode = oldCode
	return r.record(opened)
}

// escalate gives the task and the change so far to the stronger model.
func (r *Run) escalate(ctx context.Context, e engine.Escalate) error {
	if moved, err := r.freezeFiles(ctx); moved || err != nil {
		r.haltOn(err)
		return nil
	}
	patch := ""
	if len(r.receipt().Files) > 0 {
		var err error
		if patch, err = r.patchForModels(ctx); err != nil {
			r.haltOn(err)
			return nil
		}
	}
	if err := r.record(r.state.HandedOver(e, r.site.MaskOutput(patch))...); err != nil {
		return err
	}
	r.haltOn(r.resetAuthor()) // the new author has read no file
	return nil
}

// introduce shows the best attempt's change to the author who goes on from it.
func (r *Run) introduce(ctx context.Context) error {
	patch, err := r.patchForModels(ctx)
	if err != nil {
		r.haltOn(err)
		return nil
	}
	return r.record(r.state.Introduced(r.site.MaskOutput(patch)))
}

// patchForModels returns the run's change, without what is secret or generated.
func (r *Run) patchForModels(ctx context.Context) (string, error) {
	receipt := r.receipt()
	patch, err := r.patchWithAllCode(ctx, receipt.BaseTree, receipt.Tree)
	return forReview(patch, withheld.NamesBelow(r.site.Files.Root, r.site.SecretFiles())), err
}

// patchWithAllCode returns the patch between two trees. git takes a file with one NUL byte for binary, and only names it,
// although most languages run such a file. Its lines are therefore added.
func (r *Run) patchWithAllCode(ctx context.Context, from, to string) (string, error) {
	files := r.site.Files
	patch, err := files.Patch(ctx, from, to, nil)
	if err != nil || !strings.Contains(patch, "\nBinary files ") {
		return patch, err
	}
	changes, err := files.RootChanges(ctx, from, to)
	if err != nil {
		return "", err
	}
	for _, c := range changes {
		if !ecosystem.IsCode(c.Path) {
			continue
		}
		content, err := files.Content(c.After)
		if err != nil {
			return "", err
		}
		if !bytes.Contains(content, []byte{0}) || !utf8.Valid(content) {
			continue
		}
		text, err := files.PatchAsText(ctx, from, to, c.Path)
		if err != nil {
			return "", err
		}
		patch += strings.ReplaceAll(text, "\x00", "␀")
	}
	return patch, nil
}

// forReview puts a sentence in the place of each secret file's diff, and of each large diff of a generated lock file.
func forReview(patch string, secretFiles []string) string {
	const header = "\ndiff --git "
	diffs := strings.Split("\n"+patch, header)
	for i, diff := range diffs {
		title, _, _ := strings.Cut(diff, "\n")
		name := path.Base(strings.TrimSuffix(title, `"`))
		switch {
		case slices.ContainsFunc(secretFiles, func(file string) bool { return title == "a/"+file+" b/"+file }):
			diffs[i] = title + "\n[Not shown: this file holds secrets, and git ignores it.]"
		case ecosystem.IsLockFile(name) && len(diff) > largeLockFile:
			diffs[i] = fmt.Sprintf("%s\n[The %d bytes of this lock file's diff are not shown. Read the file if it matters.]", title, len(diff))
		}
	}
	return strings.TrimPrefix(strings.Join(diffs, header), "\n")
}
