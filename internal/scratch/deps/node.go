package deps

import (
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// Node resolves a package's imports from its real path. A link to the original therefore serves for any package but
// one that imports the project's own packages, at whatever remove. Those are copied.

func (p *planner) nodeModules(f Folder) {
	var copied map[string]bool
	if !p.Own {
		copied = p.npmDependants(f.Path)
	}
	var visit func(name string, d fs.DirEntry)
	visit = func(name string, d fs.DirEntry) {
		base := d.Name()
		switch {
		case isNodeCache(base), f.only != nil && path.Dir(name) == f.Path && !slices.Contains(f.only, base):
		case !d.IsDir():
			p.adapt(name, d)
		case base == ".bin":
			p.each(name, p.adapt)
		case base == ".pnpm" || base == ".store":
			p.virtualStore(name)
		case base[0] == '@':
			p.each(name, visit)
		case copied[name] || isGenerated(name):
			p.copy(name, d)
		default:
			p.share(name, d)
		}
	}
	p.each(f.Path, visit)
}

// isNodeCache names the folders in node_modules that tools make for themselves when they are missing.
func isNodeCache(base string) bool {
	switch base {
	case ".cache", ".vite", ".vite-temp", ".vitest", ".tmp", ".astro", ".nitro":
		return true
	}
	return false
}

// isGenerated names the packages that a build step rewrites from the project's own files.
func isGenerated(name string) bool {
	return strings.HasSuffix(name, "/.prisma") || strings.HasSuffix(name, "/@prisma/client")
}

// packages lists the entries of a node_modules folder, with those of its scopes.
func (p *planner) packages(dir string, visit func(name string, d fs.DirEntry)) {
	entries, _ := os.ReadDir(p.source(dir))
	for _, d := range entries {
		if name := dir + "/" + d.Name(); d.Name()[0] == '@' && d.IsDir() {
			p.packages(name, visit)
		} else if d.Name()[0] != '.' {
			visit(name, d)
		}
	}
}

// linkInside returns where in the project a link leads, if it does.
func (p *planner) linkInside(name string) (string, bool) {
	if target, ok := p.linkTarget(name); ok {
		return p.inside(target)
	}
	return "", false
}

func isOwnCode(name string) bool { return !strings.Contains("/"+name+"/", "/node_modules/") }

// npmDependants finds the installed packages in a flat node_modules that depend on the project's own.
func (p *planner) npmDependants(dir string) map[string]bool {
	var own, installed []string
	p.packages(dir, func(name string, d fs.DirEntry) {
		if d.IsDir() {
			installed = append(installed, name)
		} else if target, ok := p.linkInside(name); ok && isOwnCode(target) {
			own = append(own, name)
		}
	})
	if len(own) == 0 {
		return nil
	}
	users := map[string][]string{}
	for _, name := range installed {
		for _, needed := range p.needs(name) {
			users[dir+"/"+needed] = append(users[dir+"/"+needed], name)
		}
	}
	return reachable(own, users)
}

// needs returns the names that a package, or one nested in it, depends on.
func (p *planner) needs(dir string) (names []string) {
	var manifest struct{ Dependencies, PeerDependencies, OptionalDependencies map[string]json.RawMessage }
	_ = json.Unmarshal([]byte(p.read(dir+"/package.json")), &manifest) // what could be read still counts
	for _, group := range []map[string]json.RawMessage{manifest.Dependencies, manifest.PeerDependencies, manifest.OptionalDependencies} {
		for name := range group {
			names = append(names, name)
		}
	}
	p.packages(dir+"/node_modules", func(nested string, d fs.DirEntry) {
		if d.IsDir() {
			names = append(names, p.needs(nested)...)
		}
	})
	return names
}

func reachable(from []string, edges map[string][]string) map[string]bool {
	seen := map[string]bool{}
	for queue := slices.Clone(from); len(queue) > 0; queue = queue[1:] {
		if !seen[queue[0]] {
			seen[queue[0]] = true
			queue = append(queue, edges[queue[0]]...)
		}
	}
	return seen
}

// virtualStore plans pnpm's folder of slots, each of which holds one package and links to those that it imports.
func (p *planner) virtualStore(store string) {
	var copied map[string]bool
	if !p.Own {
		copied = p.storeDependants(store)
	}
	p.each(store, func(name string, d fs.DirEntry) {
		switch {
		case d.IsDir() && d.Name() == "node_modules":
			p.each(name, p.inSlot)
		case d.IsDir() && (p.Own || copied[name]):
			p.each(name, func(inner string, d fs.DirEntry) {
				if d.IsDir() && d.Name() == "node_modules" {
					p.each(inner, p.inSlot)
				} else {
					p.copy(inner, d)
				}
			})
		case d.IsDir():
			p.share(name, d)
		default:
			p.copy(name, d)
		}
	})
}

func (p *planner) inSlot(name string, d fs.DirEntry) {
	source, injected := p.injectedFrom(name)
	switch {
	case !d.IsDir():
		p.copy(name, d)
	case d.Name() == ".bin":
		p.each(name, p.adapt)
	case d.Name()[0] == '@':
		p.each(name, p.inSlot)
	case injected:
		p.add(Entry{Path: name, Kind: Link, Value: onDisk(p.To, source)})
	default:
		p.copy(name, d)
	}
}

// injectedFrom returns the project's folder of which pnpm has put a snapshot in the slot that holds name. Such a slot
// is called NAME@file+PATH, with plus signs for slashes and perhaps its peers after an underscore.
func (p *planner) injectedFrom(name string) (string, bool) {
	top, inStore, _ := strings.Cut(name, "node_modules/.pnpm/")
	slot, _, _ := strings.Cut(inStore, "/")
	_, source, found := strings.Cut(slot, "file+")
	for source = strings.ReplaceAll(source, "+", "/"); found; {
		if dir := path.Join(top, source); !strings.HasPrefix(dir, "..") && exists(p.source(dir+"/package.json")) {
			return dir, true
		}
		end := strings.LastIndexByte(source, '_')
		source, found = source[:max(end, 0)], end > 0
	}
	return "", false
}

// storeDependants finds the slots that lead to the project's own packages.
func (p *planner) storeDependants(store string) map[string]bool {
	var own []string
	users := map[string][]string{}
	slots, _ := os.ReadDir(p.source(store))
	for _, d := range slots {
		slot := store + "/" + d.Name()
		if _, injected := p.injectedFrom(slot); injected || strings.HasPrefix(d.Name(), "@prisma+client@") {
			own = append(own, slot)
		}
		p.packages(slot+"/node_modules", func(name string, d fs.DirEntry) {
			if d.IsDir() {
				return
			}
			target, ours := p.linkInside(name)
			if rest, ok := strings.CutPrefix(target, store+"/"); ok {
				needed, _, _ := strings.Cut(rest, "/")
				users[store+"/"+needed] = append(users[store+"/"+needed], slot)
			} else if ours && isOwnCode(target) {
				own = append(own, slot)
			}
		})
	}
	return reachable(own, users)
}
