package script

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tenon/tenon/internal/lab/bench/actor"
)

const sample = `name: demo
min_actor_memory: 4Mi
steps:
  - name: first
    agent: Starts
    think: 2s
    ops:
      - fill_ram: {key: a, size: 1Mi}
      - write_disk: {key: f, size: 2Mi}
  - name: second
    agent: Goes on
    think: 1m30s
    ops:
      - walk_ram: {key: a}
      - burn_cpu: {millis: 5}
      - ingest: {key: f, size: 1k}
`

func wantSample(t *testing.T, got *Script, err error) {
	t.Helper()
	want := &Script{Name: "demo", MinActorMemory: 4 << 20, RAM: 1 << 20, Files: 2 << 20, Steps: []Step{
		{"first", "Starts", 2 * time.Second, []actor.Op{{Kind: actor.FillRAM, Key: "a", Size: 1 << 20}, {Kind: actor.WriteDisk, Key: "f", Size: 2 << 20}}},
		{"second", "Goes on", 90 * time.Second, []actor.Op{{Kind: actor.WalkRAM, Key: "a"}, {Kind: actor.BurnCPU, Millis: 5, Parallel: 1}, {Kind: actor.Ingest, Key: "f", Size: 1000}}},
	}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v (-want +got):\n%s", err, diff)
	}
}

func TestEverySpellingOfAScriptReadsTheSame(t *testing.T) {
	for name, text := range map[string]string{
		"plain":          sample,
		"from Windows":   "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n"),
		"with markers":   "---\n" + sample + "---\n",
		"parallel 0":     strings.Replace(sample, "millis: 5", "millis: 5, parallel: 0", 1),
		"with an alias":  strings.NewReplacer("{key: a, size", "{key: &k a, size", "{key: a}", "{key: *k}").Replace(sample),
		"with a merge":   strings.NewReplacer("{key: f, size: 2Mi}", "&w {key: f, size: 2Mi}", "{key: f, size: 1k}", "{<<: *w, size: 1k}").Replace(sample),
		"in block style": strings.Replace(sample, " {key: a}", "\n          key: a", 1),
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "s.yaml")
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			got, err := Load(path)
			wantSample(t, got, err)
		})
	}
}

func TestAFaultIsNamedWithItsLineStepAndOp(t *testing.T) {
	const first, second = `step 1 ("first")`, `step 2 ("second")`
	for _, c := range []struct{ old, replacement, want string }{
		{sample, "# nothing\n", "1: the file is empty"},
		{sample, "- a\n", "1: the script is not a mapping"},
		{sample, sample + "---\nname: b\n", "17: a second document"},
		{sample, "name: a\nmin_actor_memory: 1\nsteps: []\n", "3: steps is empty"},
		{"    agent: Starts", "\tagent: Starts", "5: this is not valid YAML"},
		{sample, "```yaml\n" + sample + "```\n", "1: this is not valid YAML: found character that cannot start any token; remove the lines of ```"},
		{"name: demo", "name:\u00a0demo", "2: this is not valid YAML: mapping values are not allowed in this context; line 1 has a no-break space"},
		{"name: demo", "Name: demo", `1: unknown field "Name"; did you mean "name"?`},
		{"name: demo", "name: Demo", `1: name: "Demo" is not allowed`},
		{"name: demo", "name: -demo", `1: name: "-demo" is not allowed`},
		{"name: demo", "name: de_mo", `1: name: "de_mo" is not allowed`},
		{"name: demo", "name: [demo]", "1: name is a list or a mapping"},
		{"name: demo\n", "", "1: name is missing"},
		{"4Mi", "4MB", `2: min_actor_memory: "4MB" is not a size`},
		{"4Mi", "3071Ki", "2: min_actor_memory is 3071Ki, but the script declares 1Mi of RAM and 2Mi of files; raise it to at least 3Mi"},
		{"size: 2Mi", "size: 9223372036854775807", "2: the declared RAM and files are more bytes than"},
		{"name: first", `name: ""`, "4: step 1: name is empty"},
		{"name: second", "name: first", `10: step 2 ("first"): step 1 has the same name`},
		{"agent: Starts", "agent:", "5: " + first + ": agent is empty"},
		{"agent: Starts", "agent: Starts\n    note: x", "6: " + first + `: unknown field "note"`},
		{"agent: Starts", "agent: Starts\n    agent: x", `6: step 1: "agent" is already on line 5`},
		{"    think: 2s\n", "", "4: " + first + ": think is missing"},
		{"2s", "0s", "6: " + first + `: think: "0s" is not a duration above zero`},
		{"2s", "2", "6: " + first + `: think: "2" is not a duration`},
		{"ops:\n      - fill_ram: {key: a, size: 1Mi}\n      - write_disk: {key: f, size: 2Mi}", "ops: []", "7: " + first + ": ops is empty"},
		{"walk_ram: {key: a}", "{}", "14: " + second + ", op 1: it has 0 keys"},
		{"walk_ram: {key: a}", "{ping: {}, walk_ram: {key: a}}", "14: " + second + ", op 1: it has 2 keys"},
		{"walk_ram", "walk_rom", "14: " + second + `, op 1: unknown kind "walk_rom"; did you mean "walk_ram"?`},
		{"walk_ram: {key: a}", "release: {}", "14: " + second + `, op 1: unknown kind "release"`},
		{"{key: a}", "{key: a, size: 1}", "14: " + second + `, op 1: walk_ram does not take "size"; it takes key`},
		{"{key: a}", "{}", "14: " + second + ", op 1: key is missing"},
		{"{key: a}", "{key: f}", "14: " + second + `, op 1: walk_ram uses the array "f" before it is filled`},
		{"walk_ram", "read_disk_data", "14: " + second + `, op 1: read_disk_data reads the file "a" before it is written`},
		{"key: f, size: 2Mi", "key: a/../../f, size: 2Mi", "9: " + first + `, op 2: key: "a/../../f" is not allowed`},
		{"burn_cpu: {millis: 5}", "dwell: {millis: 5, parallel: 1}", "15: " + second + `, op 2: dwell does not take "parallel"`},
		{"millis: 5", "millis: 5ms", "15: " + second + `, op 2: millis: "5ms" is not allowed`},
		{"millis: 5", "millis: 0", "15: " + second + `, op 2: millis: "0" is not allowed`},
		{"millis: 5", "millis: 5, parallel: -1", "15: " + second + `, op 2: parallel: "-1" is not allowed`},
		{"{key: a}", "&loop {<<: *loop}", "14: " + second + ", op 1: its aliases nest"},
	} {
		_, err := Parse("s.yaml", strings.Replace(sample, c.old, c.replacement, 1))
		if err == nil || !strings.HasPrefix(err.Error(), "s.yaml:"+c.want) {
			t.Errorf("with %q: got %v, want %s", c.replacement, err, c.want)
		}
	}
}

func TestAnAliasBombIsRefused(t *testing.T) {
	text := "name: a\nmin_actor_memory: 1\nsteps:\n- {name: s, agent: a, think: 1s, ops: &ops [&p {ping: {}}" + strings.Repeat(", *p", 5000) + "]}\n"
	for i := range 100 {
		text += fmt.Sprintf("- {name: s%d, agent: a, think: 1s, ops: *ops}\n", i)
	}
	if _, err := Parse("s.yaml", text); err == nil || !strings.Contains(err.Error(), "expand to more than") {
		t.Errorf("got %v", err)
	}
}

func TestSizes(t *testing.T) {
	for text, want := range map[string]string{
		"4096": "4Ki", "1000": "1000", "1k": "1000", "1.5Gi": "1536Mi", "2Ti": "2Ti", "1G": "1000000000", "1T": "976562500Ki", "0.5k": "500", "010": "10",
		"9223372036854775807": "9223372036854775807",
	} {
		if got, err := ParseSize(text); err != nil || got.String() != want {
			t.Errorf("%s: got %v, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", "Mi", "1MB", "1MiB", "1K", "1m", "0", "0Ki", "-1Ki", "1.5", "0.1Ki", "1 Mi", "1,000", "1_000", "0x10", "1/1", "1e3", "1.2.3", "8388608Ti", "9223372036854775808"} {
		if got, err := ParseSize(text); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}

func TestTheReferenceScriptDeclaresWhatItsSpecSays(t *testing.T) {
	dir := os.Getenv("TENON_COMPAT_DIR")
	if dir == "" {
		t.Skip("TENON_COMPAT_DIR is not set")
	}
	s, err := Load(filepath.Join(dir, "coding-session.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	if got, want := fmt.Sprint(len(s.Steps), s.RAM, int64(s.Files), s.MinActorMemory, s.LargestIngest()), "20 96Mi 103284736 1Gi 32Mi"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add("name: a\nmin_actor_memory: 1.5Ki\nsteps: [&s {name: a, agent: b, think: 1s, ops: [ping: {}, dwell: {millis: 1}]}, {<<: [*s], name: b}]")
	located, key := regexp.MustCompile(`^s:[1-9]\d*: `), regexp.MustCompile(`^[a-zA-Z0-9_-]+$`)
	f.Fuzz(func(t *testing.T, text string) {
		s, err := Parse("s", text)
		if err != nil {
			if !located.MatchString(err.Error()) {
				t.Fatalf("the error has no line: %v", err)
			}
			return
		}
		if again, _ := ParseSize(s.MinActorMemory.String()); again != s.MinActorMemory || again < s.RAM+s.Files || len(s.Steps) == 0 || s.Name == "" {
			t.Fatalf("accepted %+v", s)
		}
		for _, step := range s.Steps {
			if step.Think <= 0 || len(step.Ops) == 0 || step.Name == "" || step.Agent == "" {
				t.Fatalf("accepted %+v", step)
			}
			for _, op := range step.Ops {
				if keyless := op.Kind == actor.Ping || op.Millis > 0; keyless == key.MatchString(op.Key) || op.Size < 0 {
					t.Fatalf("accepted %+v", op)
				}
			}
		}
	})
}
