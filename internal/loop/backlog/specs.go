package backlog

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/tenon/tenon/internal/engine/taskcheck"
)

const srdFolder = "specs/software-requirements"

// Specs is a set of SRDs whose references all hold, and which have no cycle.
type Specs struct {
	// SRDs are in the order of their files' names.
	SRDs []SRD
	// Releases are versions in the road map's order, or in numerical order if there is none.
	Releases []string
	// Index is the srd_index of SPECIFICATIONS.yaml, if there is one.
	Index []IndexEntry
	// Catalog has the entries of its lists such as library_srd_references: SRDs that are built elsewhere.
	Catalog []IndexEntry
}

// IndexEntry is an entry of the index. Its path is as written, and may lead nowhere.
type IndexEntry struct {
	ID, Title, Path string
	File            string
	Line            int
}

// Find returns the item with a node's name, and its SRD. Both are nil if there is none.
func (s *Specs) Find(node string) (*SRD, *Item) {
	for i := range s.SRDs {
		d := &s.SRDs[i]
		if at := slices.IndexFunc(d.Items, func(item Item) bool { return strings.EqualFold(item.Node, node) }); at >= 0 {
			return d, &d.Items[at]
		}
	}
	return nil, nil
}

// LoadSRDs reads one SRD file, a folder of them, or a project's or its docs folder with the road map and index.
func LoadSRDs(path string) (*Specs, error) {
	files, docs, err := findSRDs(path)
	if err != nil {
		return nil, err
	}
	return loadSRDs(path, docs, files, yamlFile.documents)
}

// LoadCatalogSRD reads the SRD with an id from a file of another project, whose references it does not follow.
func LoadCatalogSRD(path, id string) (*SRD, error) {
	file := yamlFile{source{path, &faults{}}}
	for _, root := range file.documents() {
		if d, ok := file.srd(root); ok && strings.EqualFold(d.ID, id) {
			return &d, nil
		}
	}
	return nil, fmt.Errorf("%s has no SRD with the id %s", path, id)
}

// ParseSRD reads SRDs from a text, which the name stands for in errors.
func ParseSRD(name, text string) (*Specs, error) {
	return loadSRDs(name, "", []string{name}, func(f yamlFile) []*yaml.Node { return f.documentsIn(text) })
}

func loadSRDs(path, docs string, files []string, read func(yamlFile) []*yaml.Node) (*Specs, error) {
	l := loader{faults: &faults{}, complete: true, statuses: map[string]string{}}
	for _, name := range files {
		file := yamlFile{source{name, l.faults}}
		roots := read(file)
		l.complete = l.complete && len(roots) > 0
		for _, root := range roots {
			d, ok := file.srd(root)
			l.complete = l.complete && ok
			if ok {
				l.SRDs = append(l.SRDs, d)
			}
		}
	}
	if len(l.SRDs) > taskcheck.MaxTasks {
		return nil, fmt.Errorf("%s has %d SRDs, and the limit is %d; split them up", path, len(l.SRDs), taskcheck.MaxTasks)
	}
	l.checkNames()
	l.readReleases(docs)
	l.checkDependencies()
	l.checkCycles()
	if err := l.err(); err != nil {
		return nil, err
	}
	return &l.Specs, nil
}

// findSRDs also returns the folder of the road map and the index, or "" if the layout has no place for them.
func findSRDs(path string) (files []string, docs string, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, "", fmt.Errorf("cannot read the SRDs: %w", err)
	}
	if !info.IsDir() {
		return []string{path}, "", nil
	}
	for _, below := range []string{"docs/" + srdFolder, srdFolder, filepath.Base(srdFolder), "."} {
		folder := filepath.Join(path, below)
		if info, err := os.Stat(folder); err != nil || !info.IsDir() {
			continue
		}
		files, err := yamlFiles(folder, func(stem string) bool { return strings.HasPrefix(stem, "srd") })
		if err != nil {
			return nil, "", fmt.Errorf("cannot read the SRDs: %w", err)
		}
		if len(files) == 0 {
			continue
		}
		if whole, err := filepath.Abs(folder); err == nil && strings.HasSuffix(filepath.ToSlash(whole), "/"+srdFolder) {
			return files, filepath.Join(folder, "..", ".."), nil
		}
		return files, folder, nil
	}
	return nil, "", fmt.Errorf("%s has %w; name the files srd*.yaml and put them there or in docs/%s, or give the path of one", path, ErrNoSRD, srdFolder)
}

// yamlFiles lists, by name, the YAML files whose squashed stems are wanted.
func yamlFiles(folder string, wanted func(stem string) bool) ([]string, error) {
	entries, err := os.ReadDir(folder)
	var files []string
	for _, e := range entries {
		ext := filepath.Ext(e.Name())
		if among(ext, ".yaml .yml") && !e.IsDir() && !notAlphanumeric(firstRune(e.Name())) && wanted(squash(strings.TrimSuffix(e.Name(), ext))) {
			files = append(files, filepath.Join(folder, e.Name()))
		}
	}
	return files, err
}

// loader checks SRDs against each other.
type loader struct {
	Specs
	*faults
	byID map[string]*SRD
	// statuses are those of the releases.
	statuses map[string]string
	// complete is false when an SRD could not be read, so that an unknown id may well be its.
	complete bool
}

func (l *loader) in(d *SRD) source { return source{d.File, l.faults} }

func (l *loader) checkNames() {
	l.byID = map[string]*SRD{}
	nodes := map[string]string{}
	for i := range l.SRDs {
		d := &l.SRDs[i]
		if first := l.byID[strings.ToLower(d.ID)]; first != nil {
			l.in(d).fail(d.Line, "the id %s is already at %s:%d; give each SRD an id of its own", d.ID, first.File, first.Line)
			continue
		}
		l.byID[strings.ToLower(d.ID)] = d
		for _, item := range d.Items {
			if first := nodes[strings.ToLower(item.Node)]; first != "" {
				l.in(d).fail(item.Line, "the item %s is already at %s; give each an id of its own", item.Node, first)
			}
			nodes[strings.ToLower(item.Node)] = fmt.Sprintf("%s:%d", d.File, item.Line)
		}
	}
}

// lookup finds an SRD that a line refers to, and reports it if neither the project nor a catalog has it.
func (l *loader) lookup(src source, line int, what, id string) *SRD {
	d := l.byID[strings.ToLower(id)]
	inCatalog := slices.ContainsFunc(l.Catalog, func(e IndexEntry) bool { return strings.EqualFold(e.ID, id) })
	if d == nil && l.complete && !inCatalog {
		src.fail(line, "%s names %.120q, but no SRD that was loaded has that id; correct it, or load the folder that has all the SRDs", what, id)
	}
	return d
}

func (l *loader) checkDependencies() {
	for i := range l.SRDs {
		d := &l.SRDs[i]
		for n, dep := range d.DependsOn {
			if target := l.lookup(l.in(d), dep.Line, "depends_on", dep.SRD); target != nil {
				d.DependsOn[n].SRD = target.ID
			}
		}
	}
}

func (l *loader) checkCycles() {
	for _, cycle := range taskcheck.Cycles(l.predecessors()) {
		var steps []string
		src := l.in(&l.SRDs[cycle[0]])
		line := 0
		for n, i := range cycle[:len(cycle)-1] {
			d, before := &l.SRDs[i], &l.SRDs[cycle[n+1]]
			at := slices.IndexFunc(d.DependsOn, func(dep Dependency) bool { return dep.SRD == before.ID })
			if at < 0 {
				steps = append(steps, fmt.Sprintf("%s (release %s) comes after %s (release %s)", d.ID, d.Release, before.ID, before.Release))
				continue
			}
			steps = append(steps, d.ID+" depends on "+before.ID)
			if line == 0 {
				src = l.in(d)
				line = d.DependsOn[at].Line
			}
		}
		src.fail(line, "the SRDs form a cycle: %s; remove a dependency, or change a release", strings.Join(steps, ", "))
	}
}

// predecessors gives for each SRD those that it depends on, then those of the nearest earlier release that has any.
// An SRD that is finished has no place in the order.
func (s *Specs) predecessors() [][]int {
	index, members := map[string]int{}, map[string][]int{}
	for i, d := range s.SRDs {
		index[d.ID] = i
		if !d.allFinished() {
			members[d.Release] = append(members[d.Release], i)
		}
	}
	earlier := map[string][]int{}
	var last []int
	for _, release := range s.Releases {
		earlier[release] = last
		if len(members[release]) > 0 {
			last = members[release]
		}
	}
	edges := make([][]int, len(s.SRDs))
	for i, d := range s.SRDs {
		if d.allFinished() {
			continue
		}
		for _, dep := range d.DependsOn {
			if target, known := index[dep.SRD]; known && !s.SRDs[target].allFinished() {
				edges[i] = append(edges[i], target)
			}
		}
		edges[i] = append(edges[i], earlier[d.Release]...)
	}
	return edges
}
