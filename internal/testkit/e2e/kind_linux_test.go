package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// toolStandIn plays docker, kind, helm and kubectl. It records each call, fails those that begin with $FAIL, and lists $CLUSTERS.
// Helm really packages, and renders what it is told to install.
const toolStandIn = `#!/bin/sh
call="${0##*/} $*"
echo "$call" >>"$HOME/calls"
case $call in
"${FAIL:-nothing}"*) echo "it broke" >&2; exit 1 ;;
"docker --version") echo "Docker version ${DOCKER:-24.0.0}, build 1234567" ;;
"docker info"*) echo "${ENGINE:-2 4000000000 Debian GNU/Linux 12}" ;;
"kind version") echo "kind ${KIND:-v0.32.0 go1.26.3 linux/amd64}" ;;
"kubectl version"*) printf 'Client Version: %s\nKustomize Version: v5.5.0\n' "${KUBECTL:-v1.32.0}" ;;
"helm version"*) echo "${HELM:-v4.0.0+g1234567}" ;;
"kind get clusters") printf '%s\n' $CLUSTERS ;;
"kubectl "*" get secret "*) printf the-token ;;
"helm package"*) exec "$REAL_HELM" "$@" ;;
"helm upgrade --install"*) shift 2; exec "$REAL_HELM" template "$@" >"$HOME/rendered" ;;
esac
`

func withStandIns(t *testing.T, env ...string) *rig {
	r := newRig(t, nil)
	for _, name := range []string{"docker", "kind", "helm", "kubectl"} {
		r.must(os.Symlink("stand-in", r.path(name)))
	}
	// A file that this process wrote could still be open in a child of another test, and so fail to run.
	r.succeed("install", "-m", "755", r.outside("stand-in", toolStandIn), r.dir)
	helm, _ := exec.LookPath("helm")
	r.env = append(append(r.env, "PATH="+r.dir+":"+os.Getenv("PATH"), "REAL_HELM="+helm), env...)
	return r
}

func TestDoctorChecksTheClusterTools(t *testing.T) {
	t.Parallel()
	for env, fix := range map[string]string{
		"DOCKER=23.0.6":                       "23.0.6 is too old; install docker 24.0 or later from https://",
		"KIND=v0.9.0":                         "0.9.0 is too old; install kind 0.32",
		"KIND=unknown":                        "there is no version",
		"HELM=v3.16.4+g1":                     "3.16.4 is too old; install helm 3.17",
		"KUBECTL=v1.31.9-gke.1":               "1.31.9 is too old; install kubectl 1.32",
		"FAIL=docker info":                    "it broke; start Docker",
		"ENGINE=0 0":                          "it does not answer; start Docker",
		"ENGINE=2 8589934592 Docker Desktop":  "only 2 CPUs and 8.0 GiB; give Docker Desktop 4 CPUs and 6 GiB",
		"ENGINE=12 4294967296 Docker Desktop": "only 12 CPUs and 4.0 GiB",
	} {
		said := withStandIns(t, env).tenon(1, "doctor", "--cluster").says(fix).all()
		equal(t, "failures with "+env, strings.Count(said, "FAIL"), 1)
	}
	r := withStandIns(t, "ENGINE=4 6212345856 Docker Desktop")
	r.tenon(0, "doctor", "--cluster").says("0.32.0", "4 CPUs and 5.8 GiB")
	equal(t, "whether it made a state folder", r.exists(r.state()), false)
	r.env = append(r.env, "PATH="+r.home)
	r.tenon(1, "doctor", "--cluster").says("not on PATH; install kind 0.32 or later")
}

func TestTheKindDemoDeletesOnlyItsOwnCluster(t *testing.T) {
	t.Parallel()
	need(t, "helm")
	const create, remove = "create cluster --name tenon-demo", "delete cluster --name tenon-demo"
	for name, c := range map[string]struct {
		verb, fail, clusters string
		changes              []string
	}{
		"up":                          {"up", "", "tenon-demo-2", []string{create}},
		"up again":                    {"up", "", "other tenon-demo", nil},
		"a failure in its own":        {"up", "helm upgrade", "other", []string{create, remove}},
		"a failure in one it found":   {"up", "helm upgrade", "tenon-demo", nil},
		"another made it meanwhile":   {"up", "kind create", "", []string{create}},
		"the clusters are not listed": {"up", "kind get", "tenon-demo", nil},
		"a tool is broken":            {"up", "docker info", "", nil},
		"down":                        {"down", "", "other tenon-demo", []string{remove}},
		"down with none":              {"down", "", "tenon-demo-2", nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := withStandIns(t, "FAIL="+c.fail, "CLUSTERS="+c.clusters)
			if c.clusters == "tenon-demo-2" {
				r.env = append(r.env, "OPENAI_API_KEY=it's\r")
			}
			out, err := r.attempt(deployDir+"demo", c.verb)
			if (err != nil) != (c.fail != "") {
				t.Fatalf("the demo's error: %v", err)
			}
			calls := r.read(filepath.Join(r.home, "calls"))
			var changes []string
			for line := range strings.Lines(calls) {
				if words := strings.Fields(line); words[0] == "kind" && words[len(words)-1] != "version" && words[2] == "cluster" {
					changes = append(changes, strings.Join(words[1:5], " "))
				}
				if strings.HasPrefix(line, "helm upgrade") || strings.HasPrefix(line, "kubectl") && !strings.Contains(line, "version") {
					contains(t, line, "context kind-tenon-demo ")
				}
			}
			equal(t, "clusters made and deleted", changes, c.changes)
			contains(t, calls, c.fail)
			lacks(t, calls, "it's")
			if c.verb == "up" && err == nil {
				contains(t, out, "http://tenon.localhost:8366/#token=the-token")
				model := map[string]string{"up": `"OPENAI_API_KEY": "aXQncw=="`, "up again": "name: tenon-ollama"}[name]
				contains(t, r.read(filepath.Join(r.home, "rendered")), model, "nodePort: 30366", "name: tenon-access", `image: "tenon-demo:build-`)
			}
		})
	}
}
