package undo

import (
	"github.com/tenon/tenon/internal/git/backup"
	"github.com/tenon/tenon/internal/git/workspace"
)

// reportProtected adds what was found of the protected files of a run whose process died while it had copies of them.
func (u *undoer) reportProtected(findings []backup.Finding, report *Report) {
	for _, f := range findings {
		switch {
		case f.Outcome == backup.PutBack || f.Outcome == backup.TakenBack:
			report.Files = append(report.Files, File{Path: u.fromDir(f.Path), Action: "restored"})
			if f.Kept != "" {
				u.remark(report, f.Path, "what stood in its place is kept in "+f.Kept)
			}
		case f.Kept != "":
			u.remark(report, f.Path, "the change may be yours; the earlier content is kept in "+f.Kept)
		case f.Outcome == backup.Lost:
			u.remark(report, f.Path, "it was damaged, and there is no copy of it")
		}
	}
}

func (u *undoer) remark(report *Report, path, why string) {
	report.NotRestored = append(report.NotRestored, u.remarks([]workspace.Remark{{Path: path, Why: why}})...)
}
