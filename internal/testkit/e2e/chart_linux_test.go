package e2e

import (
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/tenon/tenon/event"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

const deployDir = "../../../deploy/"

func (r *rig) fixture(name string) string {
	data, err := os.ReadFile(deployDir + "fixtures/" + name)
	r.must(err)
	return string(data)
}

func fixtures(t *testing.T, pattern string) (names []string) {
	paths, _ := filepath.Glob(deployDir + "fixtures/" + pattern)
	if len(paths) == 0 {
		t.Fatalf("no fixture matches %s", pattern)
	}
	for _, path := range paths {
		names = append(names, filepath.Base(path))
	}
	return names
}

// variable is its last value in the rig's environment.
func (r *rig) variable(name string) (value string) {
	for _, entry := range r.env {
		if rest, ok := strings.CutPrefix(entry, name+"="); ok {
			value = rest
		}
	}
	return value
}

// modelValues give a release the rig's model, and the tests' token.
func (r *rig) modelValues() string {
	return fmt.Sprintf("auth: {token: %s}\nllm: {keys: {ANTHROPIC_API_KEY: %q, ANTHROPIC_BASE_URL: %q}}\n",
		testToken, r.variable("ANTHROPIC_API_KEY"), r.variable("ANTHROPIC_BASE_URL"))
}

func TestTheChart(t *testing.T) {
	t.Parallel()
	k, r := startKubernetes(t), newRig(t, nil)
	// Packaging lints the archive, and renders it with each valid fixture.
	archive := r.succeed(deployDir+"package", "../../../examples/application", r.home)
	for name, test := range map[string]func(*testing.T, kubernetes, string){
		"refuses each invalid fixture":    refusesInvalidValues,
		"installs each valid fixture":     installsValidValues,
		"gives roles that take an SRD":    rolesTakeAnSRD,
		"gives a cluster that does a run": clusterDoesARun,
		"delivers profiles byte for byte": deliversExactProfiles,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, k, archive)
		})
	}
}

func refusesInvalidValues(t *testing.T, _ kubernetes, archive string) {
	r := newRig(t, nil)
	for _, name := range fixtures(t, "invalid-*") {
		head, _, _ := strings.Cut(r.fixture(name), "\n")
		base, reason, found := strings.Cut(strings.TrimPrefix(head, "# Over "), ", refused with: ")
		if !found {
			t.Fatalf("%s does not begin with its reason", name)
		}
		r.refuses([]string{reason}, "helm", "template", archive, "-f", deployDir+"fixtures/"+base, "-f", deployDir+"fixtures/"+name)
	}
	roles := deployDir + "fixtures/valid-roles.yaml"
	r.refuses([]string{"at most 47 characters"}, "helm", "template", strings.Repeat("a", 48), archive, "-f", roles)
	r.refuses([]string{"holds no profiles"}, "helm", "template", deployDir+"chart", "-f", roles)
}

func installsValidValues(t *testing.T, k kubernetes, archive string) {
	for _, name := range fixtures(t, "valid-*") {
		l := k.namespace(newRig(t, nil), strings.TrimSuffix(name, ".yaml"))
		if strings.Contains(l.fixture(name), "gvisor") {
			l.kubectl("create", "-f", l.outside("class.yaml", "---\n{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: gvisor}, handler: runsc}"))
			l.refuses([]string{"violates PodSecurity"}, "kubectl", "-n", l.namespace, "run", "plain", "--image=tenon", "--dry-run=server")
		}
		l.install(archive, l.fixture(name))
		l.admitsPods()
	}
}

func rolesTakeAnSRD(t *testing.T, k kubernetes, archive string) {
	s := newSlugTeam(newRig(t, nil))
	s.collector = s.collect("grpc")
	l := k.namespace(s.rig, "roles")
	l.addresses["shop-tenon-collector"] = strings.TrimPrefix(s.variable("OTEL_EXPORTER_OTLP_ENDPOINT"), "http://")
	l.install(archive, s.modelValues()+fmt.Sprintf("repository: {url: 'file://%s'}\nenv: {OTEL_BSP_SCHEDULE_DELAY: '50'}\nsettings: {max_cost: 7.5, max_tokens: 30000000}", s.dir))
	planner, executor, critic := l.schedule("shop-tenon-planner"), l.schedule("shop-tenon-executor"), l.schedule("shop-tenon-critic")
	equal(t, "whether the executor may call the critic", l.admits(executor.deployment, critic.deployment, 8366), false)

	s.dir = filepath.Join(planner.folderOf("workspace"), "repository")
	s.takeAnSRD(planner.main(), executor.main(), critic.main())

	// New pods find the journals and the branches on the claims.
	branches := s.git("branch")
	var roles []*api
	for _, old := range []*pod{executor, critic, planner} {
		role, main := s.launch(l.schedule(old.deployment).main()).ready(), old.Spec.Containers[0]
		for _, path := range []string{main.ReadinessProbe.HTTPGet.Path, main.LivenessProbe.HTTPGet.Path} {
			role.call(http.StatusOK, "GET", path, "", "Authorization", "")
		}
		role.call(http.StatusOK, "GET", "/v1/info", "", "Host", old.deployment+":8366")
		roles = append(roles, role)
	}
	equal(t, "the branches", s.git("branch"), branches)
	job := roles[0].receipts()[0]
	equal(t, "a job's blueprint and sandbox", job.Blueprint+" "+job.Sandbox, "team-executor landlock")
	if !slices.ContainsFunc(roles[2].receipts(), func(r event.Receipt) bool { return r.MaxCostUSD == 7.5 }) {
		t.Error("no run has the budget of the settings")
	}
}

// gitHost serves a folder's repositories to those who give the password.
func (r *rig) gitHost(dir, password string) string {
	git, err := exec.LookPath("git")
	r.must(err)
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=robot"}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if user, given, _ := req.BasicAuth(); user != "robot" || given != password {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, req)
	}))
	r.Cleanup(server.Close)
	return server.URL
}

func clusterDoesARun(t *testing.T, k kubernetes, archive string) {
	const password = `pass "$word%s`
	f := newFleet(t, map[string]string{"tenon.toml": "check = 'test -f done'\n"})
	l := k.namespace(f.rig, "cluster")
	l.kubectl("create", "secret", "generic", "login", "--from-literal=username=robot", "--from-literal=password="+password)
	l.install(archive, f.modelValues()+fmt.Sprintf(`shape: cluster
repository: {url: "%s/remote.git", branch: main, existingSecret: login, userName: 'Zoë "Z" #1'}
collector: {enabled: false}
env: {NOTE: "$(HOME) $$"}
settings: {max_cost: 3}
cluster: {temporal: {address: %q}, store: {url: %q}, workers: {replicas: 2}}`, f.gitHost(f.home, password), f.address, f.variable("TENON_STORE")))
	a := f.launch(l.schedule("shop-tenon-api").main()).ready()
	for range l.get("Deployment", "shop-tenon-worker").Spec.Replicas {
		start := l.schedule("shop-tenon-worker").main()
		worker := f.command(start.args...)
		worker.Env = start.env
		f.workers = append(f.workers, worker.startFor(10*patience))
		f.eventually("the worker has joined", func() bool { return worker.all() != "" })
		worker.says("Working for the task queue tenon-")
	}

	// Of all these, a command can read only the first.
	f.cast(f.authors, "one", does(`echo "$NOTE$TENON_STORE$ANTHROPIC_API_KEY$(cat "$TENON_HOME/config.toml")" > done`))
	receipt := a.outcome(a.submit("one: Finish it"))
	equal(t, "the outcome", fmt.Sprint(receipt.Status, receipt.Reason), "succeeded")
	contains(t, f.onRemote("show", "tenon/"+receipt.Run), `Author: Zoë "Z" #1 <tenon@localhost>`, "+$(HOME) $$\n")
	equal(t, "workers", len(f.workers), 2)
	for _, worker := range f.workers {
		f.must(worker.Process.Signal(syscall.SIGTERM))
		worker.exits(0)
	}

	l.succeed("helm", "upgrade", "shop", archive, "--namespace", l.namespace, "--reuse-values", "--set", "cluster.temporal.taskQueue=shop")
	contains(t, l.kubectl("get", "deployment", "shop-tenon-worker", "-o", "json"), `"--task-queue=shop"`)
}

func deliversExactProfiles(t *testing.T, k kubernetes, archive string) {
	files := map[string]string{
		"application.toml": "name = 'large'\n[roles]\nplanner = 'planner'\nexecutor = 'executor.toml'\ncritic = 'critic'\n",
		"executor.toml":    "\ufeff[agent]\r\nname = 'large'\r\nextends = '.shared/base.toml'\r\n\r\n" + strings.Repeat("# {{ .Values }} $(HOME) \t\r\n", 20_000),
		".shared/base.toml": "[agent]\nname = 'base'\nextends = 'default'\n[stages.work]\nsystem_prompt_file = 'true'\n" +
			strings.Repeat("# Padding, so that the shard needs two ConfigMaps.\n", 10_000),
		".shared/true": "\xff\xfeU\x00T\x00F\x00-\x001\x006\x00", // not valid UTF-8, and with no final line break,
	}
	r := newRepo(t, files)
	model := r.serve(mt.Ollama, mt.Options{}, mt.Sequence())
	l := k.namespace(r, "profiles")
	l.addresses["shop-tenon-ollama"] = strings.TrimPrefix(model.BaseURL(mt.Ollama), "http://")
	values := fmt.Sprintf("repository: {url: 'file://%s'}\ncollector: {enabled: false}\nollama: {enabled: true, models: [qwen3]}", r.dir)
	l.install(archive, values)
	token, before := l.secret("shop-tenon-access")["TENON_TOKEN"], l.template("shop-tenon-executor").Metadata.Annotations

	l.install(r.succeed(deployDir+"package", r.dir, r.home), values)
	equal(t, "the token that the chart made, after an upgrade", fmt.Sprint(len(token), l.secret("shop-tenon-access")["TENON_TOKEN"] == token), "40 true")
	l.get("ConfigMap", "shop-tenon-executor-profiles-1")
	planner, executor := l.schedule("shop-tenon-planner"), l.schedule("shop-tenon-executor")
	after := executor.Metadata.Annotations
	equal(t, "whether the checksums of the profiles and of the settings stayed",
		[]bool{after["checksum/profiles"] == before["checksum/profiles"], after["checksum/config"] == before["checksum/config"]}, []bool{false, true})
	delete(files, "application.toml")
	for path, content := range files {
		equal(t, path+" is as it was", r.read(filepath.Join(executor.folderOf("profiles"), path)) == content, true)
	}
	r.launch(executor.main()).ready()
	r.launch(planner.main())
	r.refuses([]string{"is a clone of file://" + r.dir}, "sh", deployDir+"chart/scripts/clone.sh", filepath.Join(planner.folderOf("workspace"), "repository"), "file://"+r.home)
}

func TestPackagingRefusesStraysAndWritesNothing(t *testing.T) {
	t.Parallel()
	need(t, "helm")
	r := newRig(t, nil)
	r.must(os.CopyFS(r.dir, os.DirFS(deployDir)))
	refused := func(application string, says ...string) {
		t.Helper()
		r.refuses(says, r.path("package"), application, r.path("out"))
		equal(t, "whether there is output", r.exists("out"), false)
	}
	refused("missing.toml", "missing.toml")
	r.write("fixtures/valid-a.yaml", "shape: cluster\n")
	refused("../../../examples/application", "valid-a.yaml", "there is no model endpoint")
	r.write("chart/keys.env", "KEY=1\n")
	refused("../../../examples/application", "> keys.env", "chart-files.txt")
	r.must(os.Symlink("keys.env", r.path("chart/link")))
	refused("../../../examples/application", "only regular files", "chart/link")
}
