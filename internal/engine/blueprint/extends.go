package blueprint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/config/tomldoc"
	"github.com/tenon/tenon/internal/tool"
)

// maxAncestors is how many blueprints may stand behind one through extends.
const maxAncestors = 8

// flatten parses a file and merges it over what it extends. Each value keeps
// the file and line that it came from. children are the files that led here.
func (l *loader) flatten(file, text string, children []string) *tomldoc.Value {
	root := l.Parse(file, text)
	extends := root.Get("agent").Get("extends")
	if extends == nil {
		return root
	}
	parent := l.loadParent(extends, append(children, file))
	if parent == nil {
		return nil
	}
	dropEdgesToRemoved(parent.Get("stages"), root.Get("stages"))
	merge(parent, root)
	return parent
}

// loadParent returns the flattened blueprint that an extends key names, or nil after reporting why it cannot.
func (l *loader) loadParent(extends *tomldoc.Value, children []string) *tomldoc.Value {
	name := l.FilePath(extends)
	if name == "" {
		return nil
	}
	file, text, ok := l.openReferenced(extends, name)
	isThisFile := func(child string) bool { return l.files.RealPath(child) == l.files.RealPath(file) }
	switch {
	case !ok:
		return nil
	case slices.ContainsFunc(children, isThisFile):
		l.Error(extends.Place, "extends-cycle", "the blueprint extends itself: "+strings.Join(append(children, file), " -> "), "remove one extends")
		return nil
	case len(children) > maxAncestors:
		l.Error(extends.Place, "extends-depth", fmt.Sprintf("the chain of extends is longer than %d", maxAncestors), "merge some of the files")
		return nil
	}
	return l.flatten(file, text, children)
}

// merge writes the child table over the parent. False removes an inherited
// entry, unless that is itself a boolean.
func merge(parent, child *tomldoc.Value) {
	// A child that gives both spellings of one key must keep both, to be told so.
	for _, entry := range child.Items {
		i := slices.IndexFunc(parent.Items, func(old *tomldoc.Value) bool {
			return old.File != entry.File && mergeKey(parent, old) == mergeKey(parent, entry)
		})
		switch {
		case i < 0:
			parent.Items = append(parent.Items, entry)
		case entry.IsFalse() && !parent.Items[i].Is(tomldoc.Bool):
			parent.Items = slices.Delete(parent.Items, i, i+1)
		case entry.Is(tomldoc.Table) && parent.Items[i].Is(tomldoc.Table) && !isSeed(entry):
			merge(parent.Items[i], entry)
		default:
			parent.Items[i] = entry
		}
	}
}

// mergeKey is the same for keys that replace each other.
func mergeKey(table, entry *tomldoc.Value) string {
	key := tomldoc.Fold(entry.Key)
	switch tomldoc.Fold(table.Key) {
	case "tool_permissions", "overrides":
		return tool.Canonical(key)
	}
	if key == "system_prompt_file" {
		return "system_prompt"
	}
	return key
}

// isSeed picks out a region's seed, which has one source and so is replaced whole.
func isSeed(v *tomldoc.Value) bool {
	region, ok := strings.CutPrefix(tomldoc.Fold(v.Path), "context.regions.")
	return ok && strings.HasSuffix(region, ".seed")
}

// dropEdgesToRemoved lets a child remove a stage without naming each inherited edge to it.
func dropEdgesToRemoved(inherited, own *tomldoc.Value) {
	if !inherited.Is(tomldoc.Table) {
		return
	}
	for _, stage := range inherited.Items {
		edges := stage.Get("transitions")
		if !edges.Is(tomldoc.Table) {
			continue
		}
		ownEdges := own.Get(stage.Key).Get("transitions")
		edges.Items = slices.DeleteFunc(edges.Items, func(edge *tomldoc.Value) bool {
			return own.Get(edge.Key).IsFalse() && ownEdges.Get(edge.Key) == nil
		})
	}
}
