package run

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/engine/window"
	"github.com/tenon/tenon/internal/files/conventions"
	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/tool/toolbox"
)

// project reads the rules files and the skills that bear on a run's folder.
type project struct {
	*conventions.Reader
	files *workspace.Workspace
	// folders are the run's own and those above it in the repository, nearest first, each from the repository's top.
	folders []string
}

func (r *Run) project() *project {
	author := r.workplaces.author
	box := toolbox.New(toolbox.Options{Dir: r.site.Files.Root, Mask: author.Mask, Hides: author.Sandbox.Hides})
	read := func(name string) (string, error) {
		// The sandbox hides such a file only if git ignores it.
		if workspace.IsSecretFile(name) {
			return "", errors.New("it is named like a file of secrets")
		}
		return box.ReadText(name)
	}
	p := &project{Reader: &conventions.Reader{Top: r.site.Files.Root, Read: read}, files: r.site.Files}
	for folder := path.Clean(r.site.Files.Prefix()); !slices.Contains(p.folders, folder); folder = path.Dir(folder) {
		p.folders = append(p.folders, folder)
	}
	return p
}

// shown returns the path by which the model knows a file.
func (p *project) shown(name string) string {
	relative, _ := filepath.Rel(p.folders[0], name) // both are below the top
	return filepath.ToSlash(relative)
}

// rules returns the files of the first pattern that has any in or above the run's folder, with their imports.
// passedOver names the files of later patterns that have something else to say.
func (p *project) rules(ctx context.Context, patterns []string) (files []window.File, passedOver []string, err error) {
	var own, nested []conventions.File
	for _, pattern := range patterns {
		names, below, err := p.candidates(ctx, pattern)
		if err != nil {
			return nil, nil, err
		}
		if len(own) > 0 {
			passedOver = append(passedOver, p.withOtherRules(names, own)...)
			continue
		}
		own = p.readAll(names)
		// Files in subfolders speak only for those, so they do not end the search for the project's own.
		nested = append(nested, p.readAll(below)...)
	}
	for _, f := range append(own, nested...) {
		files = append(files, window.File{Path: p.shown(f.Path), Text: f.Text})
	}
	return files, passedOver, nil
}

// candidates lists the paths of that name in and above the run's folder. For "**/NAME" it also lists the files below.
// CLAUDE.md stands for all that Claude Code loads with it.
func (p *project) candidates(ctx context.Context, pattern string) (names, below []string, err error) {
	name, anywhere := strings.CutPrefix(pattern, "**/")
	for _, folder := range p.folders {
		if name == "CLAUDE.md" {
			names = append(names, p.ClaudeFiles(folder)...)
		} else {
			names = append(names, path.Join(folder, name))
		}
	}
	if anywhere {
		below, err = p.files.Named(ctx, name)
	}
	// The listing knows how the name is really spelt, but leaves out a file that git ignores.
	if len(below) > 0 && !strings.Contains(below[0], "/") {
		names[0] = path.Join(p.folders[0], below[0])
		below = below[1:]
	}
	for i := range below {
		below[i] = path.Join(p.folders[0], below[i])
	}
	return names, below, err
}

func (p *project) readAll(names []string) (files []conventions.File) {
	for _, name := range names {
		files = append(files, p.Rules(name)...)
	}
	return files
}

// withOtherRules returns those of the named files that are neither among the given ones, a copy of one, nor a pointer to one.
func (p *project) withOtherRules(names []string, given []conventions.File) (others []string) {
	const longestPointer = 300
	for _, name := range names {
		text := p.Text(name)
		addsNothing := func(f conventions.File) bool {
			return f.Text == text || len(text) <= longestPointer && strings.Contains(text, path.Base(f.Path))
		}
		if text != "" && !slices.ContainsFunc(given, addsNothing) {
			others = append(others, p.shown(name))
		}
	}
	return others
}

// seedRules returns the text of a first_of seed, and the files in it.
func (r *Run) seedRules(ctx context.Context, patterns []string, limit int, whole bool) (text string, files []window.File, err error) {
	p := r.project()
	files, passedOver, err := p.rules(ctx, patterns)
	if err != nil {
		return "", nil, err
	}
	text, given, err := r.joinFiles(files, limit, whole)
	if err != nil {
		return "", nil, err
	}
	if len(passedOver) > 0 {
		text += fmt.Sprintf("\n\n[Rules for other agents, not shown: %s]", window.List(passedOver))
		p.Problems = append(p.Problems, fmt.Sprintf("The model is given %s, and only the name of %s. To give it more, write @ and the file's path in the first",
			files[0].Path, window.List(passedOver)))
	}
	return text, given, r.noticeAll(p.Problems)
}

// seedSkills returns the list of the project's skills, and the files that it names.
func (r *Run) seedSkills(limit int) (text string, files []window.File, err error) {
	p := r.project()
	skills := p.Skills(p.folders)
	for i := range skills {
		skills[i].Path = p.shown(skills[i].Path)
		files = append(files, window.File{Path: skills[i].Path})
	}
	limit = min(limit, conventions.MaxListBytes)
	text, listed := conventions.ListSkills(skills, limit)
	if listed < len(skills) {
		p.Problems = append(p.Problems, fmt.Sprintf("Only %d of the project's %d skills fit the list of %d bytes; the first left out is %s",
			listed, len(skills), limit, skills[listed].Path))
	}
	return text, files[:listed], r.noticeAll(p.Problems)
}

func (r *Run) noticeAll(problems []string) error {
	for _, problem := range problems {
		if err := r.notice("%s.", strings.TrimSuffix(problem, ".")); err != nil {
			return err
		}
	}
	return nil
}
