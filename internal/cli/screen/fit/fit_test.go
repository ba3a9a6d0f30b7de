package fit

import (
	"flag"
	"fmt"
	"strings"
	"testing"
	"text/tabwriter"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func TestLinesBreakBetweenWordsAndGoOnBelowTheirText(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"a line that fits": {"a\tb  c", "a\tb  c"},
		"a sentence":       {"The quick brown fox jumps over the lazy dog.", "The quick brown fox jumps over\nthe lazy dog."},
		"a label":          {"  task     The quick brown fox jumps over", "  task     The quick brown fox\n           jumps over"},
		"the longest label": {
			"  task     a\n  files    b\n  strength tests notice three breakages",
			"  task     a\n  files    b\n  strength tests notice three\n           breakages",
		},
		"a list":                       {"  > 1. The quick brown fox jumps over", "  > 1. The quick brown fox\n       jumps over"},
		"a quotation":                  {"  | The quick brown fox jumps over it", "  | The quick brown fox jumps\n  | over it"},
		"colour":                       {"\x1b[1mThe quick brown fox jumps over\x1b[0m it", "\x1b[1mThe quick brown fox jumps over\x1b[0m\nit"},
		"Japanese":                     {strings.Repeat("漢", 15) + "。字字", strings.Repeat("漢", 14) + "\n漢。字字"},
		"a command":                    {"To take it up again: tenon resume ab --max-cost 3", "To take it up again:\ntenon resume ab --max-cost 3"},
		"a long one":                   {`Use tenon msg ab "try the other way round" now`, "Use\n" + `tenon msg ab "try the other way round"` + "\nnow"},
		"a remark":                     {"  tenon diff ab                # see it", "  tenon diff ab  # see it"},
		"a long remark":                {"  tenon diff ab    # see the whole change", "  tenon diff ab\n    # see the whole change"},
		"a long command with a remark": {"tenon respond ab one two three four  # why", "tenon respond ab one two three four\n  # why"},
		"a path":                       {"  folder   /home/someone/projects/cart", "  folder\n   /home/someone/projects/cart"},
		"joined words":                 {"The quick brown fox ran make" + NoBreak + "all", "The quick brown fox ran\nmake all"},
	} {
		if diff := cmp.Diff(c.want, Text(c.text, 30)); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestTablesFitTheWidth(t *testing.T) {
	for width, want := range map[int]string{
		80: `
LANE      COST   NOTE
買い物籠  $1.00  the total is wrong when an order has two lines
tax       -      done
A remark below the table is no row of it.
`,
		45: `
LANE      COST   NOTE
買い物籠  $1.00  the total is wrong when an
                 order has two lines
tax       -      done
A remark below the table is no row of it.
`,
		34: `
LANE      COST
買い物籠  $1.00
  note: the total is wrong when an
        order has two lines
tax       -
  note: done
A remark below the table is no row
of it.
`,
	} {
		got := &pieces{width: width}
		table := tabwriter.NewWriter(got, 0, 0, 2, ' ', 0)
		fmt.Fprint(table, "\nLANE\tCOST\tNOTE\n買い物籠\t$1.00\tthe total is wrong when an order has two lines\ntax\t-\tdone\n")
		fmt.Fprintln(table, "A remark below the table is no row of it.")
		table.Flush()
		if diff := cmp.Diff(want, got.text+got.layout.Flush(width)); diff != "" {
			t.Errorf("at %d columns:\n%s", width, diff)
		}
	}
}

// pieces lays out each write as it comes.
type pieces struct {
	layout Layout
	width  int
	text   string
}

func (p *pieces) Write(piece []byte) (int, error) {
	p.text += p.layout.Add(string(piece), p.width)
	return len(piece), nil
}

func TestShortWordsNeverPassTheWidth(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	words := rapid.SampledFrom([]string{"a", "seven", "漢字", "👩‍💻", "e\u0301", "\x1b[1mbold\x1b[0m", "", "", "-", "|", "#", "1.", "\t"})
	rapid.Check(t, func(t *rapid.T) {
		width := rapid.IntRange(20, 120).Draw(t, "width")
		text := strings.Join(rapid.SliceOfN(words, 0, 80).Draw(t, "words"), " ")
		for line := range strings.SplitSeq(Text(text, width), "\n") {
			if glyphs, _ := glyphsOf(line); widthOf(glyphs) > width {
				t.Fatalf("%q is wider than %d", line, width)
			}
		}
	})
}

func FuzzLayoutLosesNoLetter(f *testing.F) {
	f.Add("  next     tenon msg ab \"...\"    # ask for more\n", 30)
	f.Add("RUN  STATUS  TASK\nab   failed  \x1b[1m漢字\x1b[0m and more\n", 9)
	f.Fuzz(func(t *testing.T, text string, width int) {
		got := Text(text, 5+max(width%200, 0))
		if !utf8.ValidString(text) {
			return
		}
		for _, r := range text {
			// A heading that goes below its row is written in lower case, and only for a cell that is not empty.
			if unicode.IsLower(r) && strings.Count(got, string(r)) < strings.Count(text, string(r)) {
				t.Fatalf("%q has lost a %q of %q", got, r, text)
			}
		}
	})
}
