package backlog

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

var (
	// releaseMark may stand in mid-line, as YAML joins the lines of text that is not marked with |.
	releaseMark = pattern(`(?im)(?:^\s*(?:[-*+]\s+)?|\s[-*+]\s+)[*_]*(?:release\s+)?(v?\d[\w.-]*)[*_]*\s*(?:\([^()]*\)[*_]*)?[:：][*_]*`)
	bracketed   = pattern(`\([^()]*\)`)
	nextLine    = pattern(`[^,\t ]\s*\n(?:[^\t ]|\s*[-*+]\s|$)`)
)

// readReleases puts the SRDs into releases, and those in order.
func (l *loader) readReleases(docs string) {
	roadMap, ordered := l.optional(docs, "roadmap")
	for _, r := range list(ordered.get("releases")) {
		l.addRelease(roadMap, r)
	}
	if ordered != nil && ordered.get("releases") == nil {
		roadMap.fail(ordered[0].line, `the road map has no "releases"; list them there in order, each with a version`)
	}
	fixed := len(l.Releases) > 0
	for i := range l.SRDs {
		d := &l.SRDs[i]
		if version := d.Release; version != "" {
			d.Release = ""
			l.assign(l.in(d), d.Line, d, version, fixed)
		}
	}
	index, m := l.optional(docs, "specifications")
	index.checkSpelling(m, "srd_index overview")
	for _, p := range m {
		if strings.HasSuffix(squash(p.key), "srdreferences") {
			l.readCatalog(index, p.value)
		}
	}
	l.readIndex(index, m.get("srdindex"))
	if overview := m.get("overview"); overview != nil {
		l.readOverview(index, overview, fixed)
	}
	if !fixed {
		slices.SortFunc(l.Releases, compareVersions)
	}
	for i, d := range l.SRDs {
		l.SRDs[i].Status = cmp.Or(d.Status, l.statuses[d.Release])
	}
}

// optional reads a file of the docs folder. Its mapping is nil if it is missing or cannot be read.
func (l *loader) optional(docs, stem string) (yamlFile, mapping) {
	file := yamlFile{source{faults: l.faults}}
	if docs == "" {
		return file, nil
	}
	names, err := yamlFiles(docs, func(found string) bool { return found == stem })
	if err != nil {
		file.fail(0, "cannot look for the road map and the index: %v", err)
	}
	if len(names) == 0 {
		return file, nil
	}
	file.name = names[0]
	if len(names) > 1 {
		file.fail(0, "%s has the same purpose; keep one of the two", names[1])
	}
	roots := file.documents()
	if len(roots) == 0 {
		return file, nil
	}
	if len(roots) > 1 {
		file.fail(roots[1].Line, `a second document starts here; remove the "---" above it`)
	}
	return file, file.mapping(roots[0], "the file")
}

func (l *loader) addRelease(f yamlFile, n *yaml.Node) {
	value := n
	var m mapping
	if isMapping(n) {
		m = f.mapping(n, "a release")
		value = m.get("version id")
	}
	switch version := f.text(value, "the version"); {
	case version == "":
		f.fail(n.Line, `this release has no version; add a line like "version: 01.0"`)
	case l.release(version) != "":
		f.fail(n.Line, "the release %.40s is listed twice; remove one", version)
	default:
		l.Releases = append(l.Releases, version)
		l.statuses[version] = statusIn(m)
	}
}

// release finds a version among those known, however it is padded.
func (l *loader) release(version string) string {
	if at := slices.IndexFunc(l.Releases, func(known string) bool { return compareVersions(known, version) == 0 }); at >= 0 {
		return l.Releases[at]
	}
	return ""
}

// assign puts an SRD into a release. With fixed, the road map must have that release.
func (l *loader) assign(src source, line int, d *SRD, version string, fixed bool) {
	release := l.release(version)
	switch {
	case release == "" && fixed:
		src.fail(line, "%s is in the release %.40q, which the road map lacks; add it there, or correct the version", d.ID, version)
	case d.Release != "" && d.Release != release:
		src.fail(line, "%s is put in the release %.40s here, but is already in %s; keep one", d.ID, version, d.Release)
	case release == "":
		d.Release = version
		l.Releases = append(l.Releases, version)
	default:
		d.Release = release
	}
}

func (f yamlFile) indexEntry(node *yaml.Node) (e IndexEntry, status string) {
	e = IndexEntry{File: f.name, Line: node.Line}
	if !isMapping(node) {
		e.ID = f.text(node, "an entry")
		return e, ""
	}
	m := f.mapping(node, "an entry")
	e.ID = f.text(m.get("id"), "the id")
	e.Title = f.text(m.get("title"), "the title")
	e.Path = f.text(m.get("path"), "the path")
	return e, statusIn(m)
}

func (l *loader) readIndex(f yamlFile, n *yaml.Node) {
	for _, node := range list(n) {
		e, status := f.indexEntry(node)
		if e.ID == "" {
			f.fail(e.Line, `this entry of srd_index has no id; add a line like "id: srd001-text"`)
		} else if d := l.lookup(f.source, e.Line, "srd_index", e.ID); d != nil {
			e.ID = d.ID
			d.Status = cmp.Or(d.Status, status)
		}
		l.Index = append(l.Index, e)
	}
}

func (l *loader) readCatalog(f yamlFile, n *yaml.Node) {
	for _, node := range list(n) {
		if e, _ := f.indexEntry(node); e.ID != "" {
			l.Catalog = append(l.Catalog, e)
		}
	}
}

// readOverview finds lines such as "- 01.0: srd001-text, srd002-slug" among the index's prose.
func (l *loader) readOverview(f yamlFile, n *yaml.Node, fixed bool) {
	text := f.text(n, `the overview, which needs a "|" after its colon,`)
	line := n.Line
	literal := n.Style&yaml.LiteralStyle != 0
	if literal {
		line += 1 + strings.Count(n.Value[:strings.Index(n.Value, text)], "\n")
	}
	marks := releaseMark().FindAllStringSubmatchIndex(text, -1)
	counted := 0
	for i, m := range marks {
		members := text[m[1]:]
		if i+1 < len(marks) {
			members = text[m[1]:marks[i+1][0]]
		}
		if end := nextLine().FindStringIndex(members); end != nil {
			members = members[:end[0]+strings.IndexByte(members[end[0]:], '\n')]
		}
		if literal {
			line += strings.Count(text[counted:m[2]], "\n")
			counted = m[2]
		}
		for _, id := range l.memberIDs(members) {
			if d := l.lookup(f.source, line, "the overview", id); d != nil {
				l.assign(f.source, line, d, text[m[2]:m[3]], fixed)
			}
		}
	}
}

// memberIDs picks the words that are meant as ids of SRDs, known or not, out of what may be prose.
func (l *loader) memberIDs(text string) []string {
	var ids []string
	for part := range strings.SplitSeq(bracketed().ReplaceAllString(text, " "), ",") {
		entries := strings.FieldsFunc(part, isEntrySeparator)
		for _, entry := range entries {
			id := plain(entry)
			lower := strings.ToLower(id)
			alone := len(entries) == 1 && (hasDigit(id) || strings.Contains(strings.Trim(id, "-"), "-"))
			if l.byID[lower] != nil || alone || strings.HasPrefix(lower, "srd") && hasDigit(id) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// compareVersions goes part by part, so that 1.10 follows 1.9, and v1, 1.0 and 01.0 are equal.
func compareVersions(a, b string) int {
	return slices.CompareFunc(versionParts(a), versionParts(b), func(x, y string) int {
		if isNumber(x) && isNumber(y) {
			return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y))
		}
		return cmp.Compare(x, y)
	})
}

func versionParts(version string) []string {
	parts := words(strings.TrimLeft(version, "vV"))
	for i, part := range parts {
		if isNumber(part) {
			parts[i] = cmp.Or(strings.TrimLeft(part, "0"), "0")
		}
	}
	for len(parts) > 1 && parts[len(parts)-1] == "0" {
		parts = parts[:len(parts)-1]
	}
	return parts
}
