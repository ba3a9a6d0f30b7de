package listing

import (
	"fmt"
	"testing"
)

func TestAListingGivesAsMuchAsFits(t *testing.T) {
	files := []string{".github/ci.yml", "go.mod", "my notes\n.txt", "src/main/java/App.java", "src/main/java/Cart.java", "web/a.js"}
	many := files
	for n := range 500 {
		many = append(many, fmt.Sprintf("pkg/p%d/file%d.go", n%2, n))
	}
	for _, c := range []struct {
		files []string
		limit int
		want  string
	}{
		{files, 200, `src/main/java/{App.java Cart.java} web/{a.js} go.mod "my notes\n.txt"`},
		{files, 60, `src/main/java/(2) web/(1) go.mod "my notes\n.txt"`},
		{many, 120, `pkg/{p0/(250) p1/(250)} src/main/java/{App.java Cart.java} web/{a.js} go.mod "my notes\n.txt"`},
		{many, 25, "+3 folders +2 files"},
		{nil, 100, ""},
	} {
		if got := Of(c.files, c.limit); got != c.want {
			t.Errorf("in %d bytes: got %s, want %s", c.limit, got, c.want)
		}
	}
}
