package deps

import (
	"encoding/json"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// Python does not resolve links when it imports, so a virtual environment needs real files only where they spell out
// a path: its scripts, and what editable installs leave in site-packages.

func (p *planner) virtualEnv(dir string) {
	p.each(dir, func(name string, d fs.DirEntry) {
		switch base := strings.ToLower(d.Name()); {
		case !d.IsDir():
			p.adapt(name, d)
		case base == "bin" || base == "scripts":
			p.each(name, p.adapt)
		case base == "lib" || base == "lib64":
			p.each(name, p.towardSitePackages)
		default:
			p.share(name, d)
		}
	})
}

func (p *planner) towardSitePackages(name string, d fs.DirEntry) {
	switch base := d.Name(); {
	case d.IsDir() && base == "site-packages":
		p.sitePackages(name)
	case d.IsDir() && (strings.HasPrefix(base, "python") || strings.HasPrefix(base, "pypy")):
		p.each(name, p.towardSitePackages)
	default:
		p.share(name, d)
	}
}

func (p *planner) sitePackages(dir string) {
	sources := p.installedFromProject(dir)
	p.each(dir, func(name string, d fs.DirEntry) {
		base := d.Name()
		switch source, installed := sources[base]; {
		case base == "__pycache__":
		case installed:
			p.add(Entry{Path: name, Kind: Link, Value: onDisk(p.To, source)})
		case d.IsDir() && p.Own && strings.HasSuffix(base, ".dist-info"):
			p.each(name, p.adapt)
		case !d.IsDir() && namesPaths(base):
			p.adapt(name, d)
		default:
			p.share(name, d)
		}
	})
}

func namesPaths(base string) bool {
	return strings.HasSuffix(base, ".pth") || strings.HasSuffix(base, ".egg-link") || strings.Contains(base, "editable")
}

// installedFromProject maps the modules that a plain "pip install ." put in site-packages to their sources, since
// tests would otherwise load the code as it was at that time. One with compiled parts cannot run from its source, and
// in an environment that may be written to, uninstalling would delete the source.
func (p *planner) installedFromProject(site string) map[string]string {
	sources := map[string]string{}
	if p.Own {
		return sources
	}
	entries, _ := os.ReadDir(p.source(site))
	for _, d := range entries {
		if !strings.HasSuffix(d.Name(), ".dist-info") {
			continue
		}
		info := site + "/" + d.Name()
		project, ok := p.installedFrom(info)
		if !ok || strings.Contains(p.read(info+"/WHEEL"), "Root-Is-Purelib: false") {
			continue
		}
		for line := range strings.Lines(p.read(info + "/RECORD")) {
			module := line[:max(0, strings.IndexAny(line, "/,"))]
			for _, source := range []string{path.Join(project, module), path.Join(project, "src", module)} {
				if module != "" && module != ".." && exists(p.source(source)) {
					sources[module] = source
				}
			}
		}
	}
	return sources
}

// installedFrom returns the project's folder that a distribution was built from, unless it is an editable one.
func (p *planner) installedFrom(distInfo string) (string, bool) {
	var direct struct {
		URL string
		Dir *struct{ Editable bool } `json:"dir_info"`
	}
	if json.Unmarshal([]byte(p.read(distInfo+"/direct_url.json")), &direct) != nil || direct.Dir == nil || direct.Dir.Editable {
		return "", false
	}
	address, err := url.Parse(direct.URL)
	if err != nil {
		return "", false
	}
	return p.inside(filepath.FromSlash(address.Path))
}
