package pack

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/host/blueprintfile"
)

// Whatever is packaged loads from its shard and has nothing from outside; whatever is refused writes nothing.
func FuzzApplication(f *testing.F) {
	f.Add(appText, plainAgent)
	f.Add(withCatalog, extending("base.toml"))
	f.Add(withCatalog, fanningOut("../../shared/base.toml"))
	f.Add(appText, prompted("../../outside.md"))
	f.Fuzz(func(t *testing.T, app, entry string) {
		if strings.Contains(strings.ReplaceAll(app, "'../shared'", ""), "..") || strings.Contains(app, `'/`) || strings.ContainsAny(app, `"\`) {
			t.Skip("the catalog might be a folder that is not the test's")
		}
		s := newRig(t, files{"app/application.toml": app, executor: entry, "shared/base.toml": prompted("p.md"), "shared/p.md": "Go.", "outside.md": "outside"})
		if _, err := s.tryPack("out"); err != nil {
			same(t, s.contents(".")["out"], "")
			return
		}
		for name := range s.contents("out") {
			if strings.HasSuffix(name, "outside.md") {
				t.Fatalf("packaged %s", name)
			}
		}
		for _, role := range Roles() {
			_, path, err := Open(s.path("out/"+manifestPath(role)), "")
			s.must(err)
			_, findings := blueprintfile.Load(path)
			s.must(findings.RunError())
		}
	})
}

func FuzzManifest(f *testing.F) {
	f.Add("schema_version: 1\nrole: critic\nprofile: a/b\nfiles: [a/b]\nconfig_maps: [{index: 0, keys: {a/b: a__b}}]\nchecksum: x\n")
	f.Add("schema_version: 1\nrole: critic\nprofile: &p ../a\nfiles: [*p]\n")
	f.Fuzz(func(t *testing.T, text string) {
		s := rig{t, t.TempDir()}
		s.write(files{"m.yaml": text})
		m, err := ReadManifest(s.path("m.yaml"))
		if err != nil {
			return
		}
		for _, path := range m.Files {
			if !fs.ValidPath(path) || strings.ContainsAny(path, `\:`) {
				t.Fatalf("accepted the path %q", path)
			}
		}
	})
}
