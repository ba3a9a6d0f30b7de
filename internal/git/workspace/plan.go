package workspace

import "context"

// plan is the work of one snapshot, in a form that can be read without the scanner's lock.
type plan struct {
	files   []plannedFile
	folders []plannedFolder // children before their parents, the root last
}

type plannedFile struct {
	folder  *folder
	entry   *entry
	written bool
}

type plannedFolder struct {
	folder  *folder
	entries []*entry
}

// takePlan returns all that is pending and counts it as done. Unlike the scanner's other methods it takes the lock.
func (s *scanner) takePlan(ctx context.Context) (plan, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var p plan
	if err := s.refresh(ctx, ""); err != nil {
		return p, err
	}
	s.addToPlan(&p, s.root, s.recheck || s.polling)
	s.recheck = false
	return p, nil
}

// addToPlan adds what is pending in and below f, or else everything, and marks it as done.
func (s *scanner) addToPlan(p *plan, f *folder, everything bool) {
	if !f.pending && !everything {
		return
	}
	for _, sub := range f.subs {
		s.addToPlan(p, sub, everything)
	}
	first := len(p.files)
	p.files = f.appendFiles(p.files, everything)
	for _, file := range p.files[first:] {
		file.entry.state = entryClean
	}
	p.folders = append(p.folders, plannedFolder{f, f.entries})
	if f.relisted {
		names := make([]string, len(f.entries))
		for i, e := range f.entries {
			names[i] = e.name
		}
		s.keepCovered(f.path, names)
	}
	f.pending = false
	f.relisted = false
}

// appendFiles adds the files directly in f that may have changed, or all of them.
func (f *folder) appendFiles(files []plannedFile, all bool) []plannedFile {
	for _, e := range f.entries {
		if e.sub == nil && (all || e.state != entryClean) {
			files = append(files, plannedFile{f, e, e.state == entryWritten})
		}
	}
	return files
}
