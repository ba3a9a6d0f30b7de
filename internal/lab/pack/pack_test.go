package pack

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/host/blueprintfile"
)

func TestAShardHoldsItsClosureByteForByte(t *testing.T) {
	const prompt = "\xef\xbb\xbfUse ${HOME}.\r\n\r\n"
	s := newRig(t, files{
		executor:               "[Agent]\r\nEXTENDS = ' ../base '\r\n",
		"app/base":             fanningOut("workers/one.toml"),
		"app/workers/one.toml": extending("./two.toml") + "[stages.work]\nsystem-prompt-file = '../p/new.txt'\n",
		"app/workers/two.toml": prompted("../p/replaced.md"),
		"app/p/new.txt":        prompt,
		"app/p/replaced.md":    "old",
		"app/p/unused.md":      "unused",
	})
	result := s.pack("out")
	m, shard := s.manifest("out"), s.contents("out/executor")
	same(t, m.Files, []string{"base", "p/new.txt", "p/replaced.md", "roles/executor.toml", "workers/one.toml", "workers/two.toml"})
	same(t, shard["p/new.txt"], prompt)
	same(t, shard["p/unused.md"], "")
	same(t, len(s.contents("out/planner")), 1)
	same(t, m.ConfigMaps[0].Keys["p/new.txt"], "p__new.txt")
	same(t, result.Shards[2], Shard{Role: "planner", Path: "planner", Profile: "planner", Manifest: "manifests/planner.yaml"})
	all := ""
	for _, path := range m.Files {
		all += path + "\x00" + shard[path] + "\x00"
	}
	same(t, m.Checksum, fmt.Sprintf("%x", sha256.Sum256([]byte(all))))

	elsewhere := newRig(t, nil)
	elsewhere.must(os.RemoveAll(elsewhere.path("app")))
	elsewhere.must(os.CopyFS(elsewhere.path("app"), os.DirFS(s.path("app"))))
	elsewhere.pack("deep/er/out")
	same(t, elsewhere.contents("deep/er/out"), s.contents("out"))
}

func TestTheCatalogSuppliesSharedBlueprints(t *testing.T) {
	for name, c := range map[string]struct {
		app, executor string
		want          []string
	}{
		"named by a role":  {strings.Replace(withCatalog, "roles/executor", "agents/base", 1), "", []string{"agents/base.toml", "p.md"}},
		"from its top":     {withCatalog, extending("agents/base.toml"), []string{"roles/agents/base.toml", "roles/executor.toml", "roles/p.md"}},
		"by the way there": {withCatalog, extending("../../shared/agents/base.toml"), []string{"app/roles/executor.toml", "shared/agents/base.toml", "shared/p.md"}},
		"around the app": {strings.Replace(withCatalog, "../shared", "..", 1), extending("../../shared/agents/base.toml"),
			[]string{"app/roles/executor.toml", "shared/agents/base.toml", "shared/p.md"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newRig(t, files{"app/application.toml": c.app, executor: c.executor, "shared/agents/base.toml": prompted("../p.md"), "shared/p.md": "Shared."})
			s.pack("out")
			same(t, s.manifest("out").Files, c.want)
			s.must(os.RemoveAll(s.path("shared")))
			_, entry, err := Open(s.path("out/manifests/executor.yaml"), "")
			s.must(err)
			b, findings := blueprintfile.Load(entry)
			s.must(findings.RunError())
			same(t, b.Stage("work").Prompt, "Shared.")
		})
	}
}

func TestEveryKeyRefusesEveryBadReference(t *testing.T) {
	keys := map[string]func(string) files{
		"extends":            func(ref string) files { return files{executor: extending(ref)} },
		"system_prompt_file": func(ref string) files { return files{executor: prompted(ref)} },
		"worker_agent":       func(ref string) files { return files{executor: fanningOut(ref)} },
		"roles.executor": func(ref string) files {
			return files{"app/application.toml": strings.Replace(appText, "roles/executor.toml", ref, 1)}
		},
	}
	long := strings.Repeat("n", 130) + "/" + strings.Repeat("n", 130)
	for ref, why := range map[string]string{
		"": "empty", `sub\a.toml`: "backslash", "../../outside.toml": "escapes", "../../app/a.toml": "escapes", "/a.toml": "absolute", "C:/a.toml": "absolute",
		"*.toml": "glob", "a?.toml": "glob", "[a].toml": "glob", "gone.toml": "does not exist", "a.toml/b": "does not exist", "./sub": "not a regular file",
		"a b.toml": "ConfigMap key", "é.toml": "ConfigMap key", long: "longer than 253", "big.toml": "unshardable",
	} {
		for key, naming := range keys {
			t.Run(fmt.Sprintf("%s %.20s", key, ref), func(t *testing.T) {
				s := newRig(t, naming(ref))
				for _, dir := range []string{"app/", "app/roles/"} {
					s.write(files{"outside.toml": plainAgent, dir + "a.toml": plainAgent, dir + "sub/a.toml": plainAgent, dir + "a b.toml": plainAgent, dir + "é.toml": plainAgent, dir + long: plainAgent})
					if ref == "big.toml" {
						s.write(files{dir + ref: plainAgent + "#" + strings.Repeat("x", PartitionBytes)})
					}
				}
				file := "app/roles/executor.toml:"
				if key == "roles.executor" {
					file = "app/application.toml:5"
				}
				s.refused("new/out", file, key, `"`+ref+`"`, why)
			})
		}
	}
}

func TestRefusals(t *testing.T) {
	const app = "app/application.toml"
	for name, c := range map[string]struct {
		files files
		want  []string
	}{
		"unparsable":       {files{executor: extending("b.toml"), "app/roles/b.toml": "[agent"}, []string{"b.toml:1", `executor.toml:2: agent.extends: "b.toml" cannot be parsed`}},
		"cycle":            {files{executor: extending("b.toml"), "app/roles/b.toml": fanningOut("executor.toml")}, []string{"b.toml:6", `"executor.toml" closes a cycle`}},
		"unknown built-in": {files{executor: extending("defaultt")}, []string{`"defaultt"`, `did you mean "default"`}},
		"one key":          {files{executor: prompted("../roles__executor.toml"), "app/roles__executor.toml": "x"}, []string{"roles/executor.toml and roles__executor.toml the same ConfigMap key"}},
		"two dots":         {files{executor: prompted("../..data"), "app/..data": "x"}, []string{`"../..data"`, "two dots"}},
		"does not load":    {files{executor: plainAgent + "[stages.work]\navailable_tools = ['bsah']\n"}, []string{"app/roles/executor.toml:4", "bsah"}},
		"not built":        {files{executor: plainAgent + "dynamic_tools = true\n"}, []string{"app/roles/executor.toml:3", "unbuilt"}},
		"two sources": {files{app: withCatalog, executor: extending("base.toml") + "[stages.work]\nsystem_prompt_file = 'p.md'\n",
			"shared/base.toml": prompted("p.md"), "shared/p.md": "a", "app/roles/p.md": "b"}, []string{"two sources", "shared/p.md and ", "roles/p.md"}},
		"out of the catalog": {files{app: withCatalog, executor: extending("base.toml"), "shared/base.toml": prompted("../app/p.md"), "app/p.md": "a"}, []string{"shared/base.toml:4", "escapes"}},
		"out and back in":    {files{app: strings.Replace(withCatalog, "../shared", "shared", 1), executor: extending("../../app/shared/b.toml"), "app/shared/b.toml": plainAgent}, []string{"escapes"}},
		"no catalog":         {files{app: withCatalog}, []string{`catalog.path: "../shared" does not exist`}},
		"catalog is a file":  {files{app: withCatalog, "shared": ""}, []string{"not a folder"}},
		"no release":         {files{app: appText + "[catalog]\npath = '.'\n"}, []string{"compatible_release is missing"}},
		"all at once": {files{app: "[roles]\nplaner = 'planner'\ncritic = 3\n[catalogue]\n"},
			[]string{"name is missing", "executor is missing", `did you mean "planner"`, "roles.critic: must be a string", "catalogue: unknown key"}},
	} {
		t.Run(name, func(t *testing.T) { newRig(t, c.files).refused("new/out", c.want...) })
	}
}

func TestAClosureHasAtMostTenThousandFiles(t *testing.T) {
	const perBlueprint = 400
	s, root := newRig(t, nil), "[agent]\n"
	for i := range maxFiles / perBlueprint {
		root += fmt.Sprintf("[stages.s%d]\nworker_agent = '%[1]d/b.toml'\n", i)
		var text strings.Builder
		for j := range perBlueprint - 1 {
			if i+j > 0 { // which leaves room for the root
				fmt.Fprintf(&text, "[stages.s%d]\nsystem_prompt_file = '%[1]d'\n", j)
				s.write(files{fmt.Sprintf("app/roles/%d/%d", i, j): ""})
			}
		}
		s.write(files{fmt.Sprintf("app/roles/%d/b.toml", i): text.String()})
	}
	s.write(files{executor: root, "app/roles/more.md": ""})
	p, err := Collect(t.Context(), s.path("app"))
	s.must(err)
	same(t, p.Stats().Files, maxFiles)
	s.write(files{executor: root + "system_prompt_file = 'more.md'\n"})
	_, err = Collect(t.Context(), s.path("app"))
	says(t, err, "10,000 files")
}

func TestOnlyAnEarlierPackageIsReplaced(t *testing.T) {
	s := newRig(t, files{executor: prompted("p.md"), "app/roles/p.md": "Go.", "mine/notes.txt": "keep", "file": "keep", "posing/" + DeploymentFile: "kind: Deployment\n"})
	s.refused("mine", "notes.txt")
	s.refused("file", "not an earlier package")
	s.refused("posing", DeploymentFile)
	s.refused("app", "sources")
	s.refused(".", "sources")

	s.must(os.Mkdir(s.path("out"), 0o755))
	s.pack("out")
	s.write(files{executor: plainAgent + "[stages.work]\nmode = 'nonsense'\n"})
	s.refused("out", "nonsense")
	s.write(files{executor: plainAgent})
	s.pack("out")
	same(t, s.contents("out/executor")["roles/p.md"], "")

	s.write(files{"out/executor/roles/mine.md": "keep"})
	s.refused("out", "executor/roles/mine.md")
}

func TestOpenRefusesWhatDoesNotMatch(t *testing.T) {
	s := newRig(t, files{executor: prompted("p.md"), "app/roles/p.md": "Go.\n"})
	s.pack("out")
	role, entry, err := Open(s.path("out/manifests/critic.yaml"), s.path("nowhere"))
	s.must(err)
	same(t, []string{role, entry}, []string{"critic", "critic"})

	const manifest = "out/manifests/executor.yaml"
	text := s.contents(".")[manifest]
	for _, c := range [][3]string{
		{"profile: roles/executor.toml", "profile: default", "not among its files"},
		{"- roles/p.md", "- roles/../../../app/roles/p.md", "no path within a shard"},
		{"role: executor", "role: ../app", "its role is"},
		{"schema_version: 1", "schema_version: 2", "schema_version is 2"},
		{"files:", "files: {", "cannot be used"},
	} {
		s.write(files{manifest: strings.Replace(text, c[0], c[1], 1)})
		_, _, err = Open(s.path(manifest), "")
		says(t, err, c[2])
	}
	s.write(files{manifest: text, "out/executor/roles/p.md": "Go."})
	_, _, err = Open(s.path(manifest), "")
	says(t, err, "checksum")
	s.must(os.Remove(s.path("out/executor/roles/p.md")))
	_, _, err = Open(s.path(manifest), "")
	says(t, err, "p.md")
}

func TestStatsTellOwnAgentsFromShared(t *testing.T) {
	s := newRig(t, files{"app/application.toml": withCatalog, executor: fanningOut("w.toml"), "app/roles/w.toml": extending("base.toml"), "shared/base.toml": plainAgent})
	p, err := Collect(t.Context(), s.path("app"))
	s.must(err)
	size := len(fanningOut("w.toml") + extending("base.toml") + plainAgent)
	same(t, p.Stats(), Stats{
		Name: "team", Files: 3, Bytes: size, Ownership: "agent-owning", AgentsContributed: 1, CompositionWrappers: 1,
		Roles:               []RoleStats{{Role: "critic", Profile: "critic"}, {"executor", "roles/executor.toml", 3, size, 1}, {Role: "planner", Profile: "planner"}},
		CanonicalReferences: 4, CanonicalRoles: []string{"critic", "planner"}, ServingProfiles: 3, ServingRoles: Roles(), ProfileFreeRuntime: true,
	})
}
