package run

import (
	"context"
	"path/filepath"

	"github.com/tenon/tenon/internal/site"
)

// workplaces are where a run's models work.
type workplaces struct {
	site *site.Site
	// runDir is the run's folder in the state folder.
	runDir string
	author *site.Workplace
	// reviewer is nil between reviews. briefing is the seq of the event that opened its review.
	reviewer *site.Workplace
	briefing int64
}

func newWorkplaces(s *site.Site, runDir string) *workplaces {
	return &workplaces{site: s, runDir: runDir}
}

func (w *workplaces) openCopy(ctx context.Context, base, tree string) (*site.Workplace, error) {
	return w.site.OpenCopy(ctx, base, tree, w.reviewOutput())
}

// reviewOutput is a folder that reviewers can read, and authors cannot.
func (w *workplaces) reviewOutput() string { return filepath.Join(w.runDir, "review-output") }

func (w *workplaces) closeReviewer() {
	w.reviewer.Close()
	w.reviewer = nil
}

func (w *workplaces) close() {
	w.closeReviewer()
	w.author.Close()
}

// openAuthor is resetAuthor for a start or a resume, which is refused if a coding CLI could read a secret file.
func (r *Run) openAuthor() error {
	if r.agentWrites {
		if err := r.site.CheckHidingFromAgent(); err != nil {
			return err
		}
	}
	return r.resetAuthor()
}

// resetAuthor ends whatever the author's commands left running, and gives it a new sandbox. Its tools still know which files it has read.
func (r *Run) resetAuthor() (err error) {
	w := r.workplaces
	w.author.Close()
	if w.author, err = r.site.OpenAuthor(filepath.Join(w.runDir, "output")); err != nil {
		return err
	}
	for path, digest := range r.reads.digests {
		w.author.Tools.Remember(path, digest)
	}
	return nil
}

// workplaceFor returns the workplace of the review that the given event opened, or with 0 the author's.
func (r *Run) workplaceFor(ctx context.Context, briefing int64) (_ *site.Workplace, err error) {
	w := r.workplaces
	if briefing == 0 {
		return w.author, nil
	}
	if w.reviewer == nil || w.briefing != briefing {
		w.closeReviewer()
		w.briefing = briefing
		w.reviewer, err = w.openCopy(ctx, r.receipt().BaseTree, r.state.Tree())
	}
	return w.reviewer, err
}
