package scratch

import (
	"fmt"
	"testing"

	pt "github.com/tenon/tenon/internal/testkit/projecttest"
)

// bigProject has the given number of sources and of installed packages, each of which has 20 files.
func bigProject(b *testing.B, sources, packages int, layout string) *project {
	files := pt.Files{".gitignore": "node_modules\n", "lib/package.json": "{}"}
	for i := range sources {
		files[fmt.Sprintf("src/d%d/f%d.js", i/20, i)] = fmt.Sprint("// ", i)
	}
	dir := pt.Repo(b, files)
	installed := pt.Files{}
	for i := range packages {
		name := fmt.Sprint("p", i)
		at := "node_modules/" + name
		if layout == "pnpm" {
			slot := "node_modules/.pnpm/" + name + "@1/node_modules/"
			at = slot + name
			for n := i + 1; n <= i+3; n++ {
				installed[fmt.Sprint(slot, "p", n)] = fmt.Sprintf("-> ../../p%d@1/node_modules/p%d", n, n)
			}
			installed["node_modules/.pnpm/node_modules/"+name] = "-> ../" + name + "@1/node_modules/" + name
		}
		installed[at+"/package.json"] = fmt.Sprintf(`{"dependencies": {"p%d": "1"}}`, i+1)
		for j := range 19 {
			installed[fmt.Sprintf("%s/f%d.js", at, j)] = "x"
		}
	}
	if layout != "" {
		installed["node_modules/lib"] = "-> ../lib"
	}
	pt.Write(b, dir, installed)
	return open(b, dir)
}

func BenchmarkLease(b *testing.B) {
	for _, size := range []struct {
		name              string
		sources, packages int
		layout            string
	}{
		{"100-files", 100, 0, ""}, {"10000-files", 10_000, 0, ""},
		{"1000-packages", 100, 1000, ""}, {"1000-packages-npm-workspace", 100, 1000, "npm"}, {"1000-packages-pnpm", 100, 1000, "pnpm"},
	} {
		b.Run(size.name, func(b *testing.B) {
			p := bigProject(b, size.sources, size.packages, size.layout)
			trees := []string{p.tree(nil), p.tree(pt.Files{"src/d0/f0.js": "changed"})}
			lease := func(b *testing.B, tree string) {
				c, err := p.pool.Lease(b.Context(), p.order("proof", tree))
				pt.Check(b, err)
				c.Release()
			}
			b.Run("first", func(b *testing.B) {
				for b.Loop() {
					b.StopTimer()
					_, err := Sweep(p.state, 0, false)
					pt.Check(b, err)
					b.StartTimer()
					lease(b, trees[0])
				}
			})
			lease(b, trees[0])
			b.Run("unchanged", func(b *testing.B) {
				for b.Loop() {
					lease(b, trees[0])
				}
			})
			b.Run("one-changed", func(b *testing.B) {
				for i := 1; b.Loop(); i++ {
					lease(b, trees[i%2])
				}
			})
			b.Run("fingerprint", func(b *testing.B) {
				for b.Loop() {
					p.stock()
				}
			})
		})
	}
}
