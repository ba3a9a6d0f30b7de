//go:build linux || darwin

package sandbox

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// guarantee is a row of the table in docs/reference/security.md.
type guarantee struct {
	name string
	// except lists the kinds at which it does not hold.
	except []string
	// works must succeed. Each of denied must fail, and be explained by flag.
	works, denied []string
	flag          string
}

func guarantees() []guarantee {
	landlock, shared, seatbelt := []string{Landlock}, []string{Landlock, Seatbelt}, []string{Seatbelt}
	return []guarantee{
		{name: "The workspace, TMPDIR and caches are writable", works: []string{
			`echo a > new.txt; mkdir d; mv new.txt d/; ln d/new.txt hard; cat hard; rm -r d hard`,
			`echo a > "$TMPDIR/t"; mv "$TMPDIR/t" t; rm t`, `echo a > "$GOCACHE/entry"`, `echo a > $TOP/state/runs/mine/results/r`,
			`d=$(mktemp -d); echo a > "$d/t"; rm -r "$d"`,
		}},
		{name: "Nothing else is writable", flag: "--allow-write", denied: []string{
			`echo a > $TOP/other/file`, `echo a > $HOME/.bashrc`, `rm $TOP/other/file`, `echo a > link-to-other/new`,
			`touch $TOP/in-system-temp`, `touch $HOME/go/bin/tool`, `touch $TOP/state/runs/mine/output/new`,
		}},
		{name: "Modes and times outside cannot be changed", except: landlock, denied: []string{`chmod 777 $TOP/other/file`, `touch -t 200001010000 $TOP/other/file`}},
		{name: "Other files stay readable", works: []string{`cat $TOP/other/file .env.example $TOP/state/runs/mine/output/spill`}},
		{name: "Credentials and tenon's own files are unreadable", flag: "--allow-read", denied: []string{
			`cat $HOME/.ssh/id`, `cat $HOME/.netrc`, `cat link-to-key`, `cat $TOP/state/journal.db`,
			`cat $TOP/state/runs/theirs/log`, `cat $HOME/.config/tenon/config.toml`,
		}},
		{name: "Registry settings are readable without their credentials", works: []string{
			`grep -q registry= "${npm_config_userconfig:-$HOME/.npmrc}"`, `if grep -s dummy123 $HOME/.npmrc $npm_config_userconfig; then false; fi`,
		}},
		{name: "Ignored .env files are unreadable", except: landlock, works: []string{
			`for f in .env link-to-env sub/.env.local; do test -f $f && grep -q -e --env-file $f && . ./$f && test -z "$DB_PASSWORD" || exit 1; done`,
		}},
		{name: "Ignored .env files cannot be moved or removed", except: landlock, denied: []string{`mv .env x`, `ln .env x; cat x`, `rm .env`}},
		{name: "Git works on a private index", works: []string{
			`echo more >> tracked; git status --short | grep -q 'M tracked'; git diff | grep -q +more; git checkout -- tracked; git diff --quiet tracked`,
			`echo a > added; git add added; git diff --cached --name-only | grep -q added; git rm -qf added; git log --oneline | grep -q first`,
			`cd "$TMPDIR"; git init -q own; cd own; touch f; git add f; git commit -qm own; test "$(git ls-files)" = f; test -f .git/index`,
		}},
		{name: "Git refuses to commit or stash", flag: "--allow-write", denied: []string{`git commit --allow-empty -m x`, `git stash`, `git checkout -b other`}},
		{name: "Git's hooks, config and refs are read-only", except: landlock, denied: []string{
			`echo a > .git/hooks/pre-commit`, `echo a >> .git/config`, `echo a > .git/HEAD`, `touch .git/refs/heads/x`,
			`mv .git elsewhere`, `echo a > .githooks/pre-push`,
		}},
		{name: "Tests can listen on the loopback and on Unix sockets", works: []string{`$HELPER listen tcp 127.0.0.1:0`, `$HELPER listen unix "$TMPDIR/s"`}},
		{name: "The proxy refuses other hosts", flag: "--allow-host denied.test", denied: []string{`curl -fsS http://denied.test/`, `curl -s https://denied.test/`}},
		{name: "The host's ports are closed", except: seatbelt, flag: "--allow-port", denied: []string{
			`$HELPER dial tcp $CLOSED_PORT`, `curl -sS http://$CLOSED_PORT/`, `curl -fsS --noproxy '' http://$CLOSED_PORT/`,
		}},
		{name: "There is no network but the loopback", except: shared, works: []string{`test "$(awk 'NR > 1 && $1 != "lo"' /proc/net/route)" = ""; test "$(readlink /proc/self/ns/net)" != "$HOST_NET"`}},
		{name: "Unix sockets outside are closed", flag: "--allow-socket", denied: []string{`$HELPER dial unix $TOP/other/closed.sock`}},
		{name: "Abstract sockets outside are closed", except: seatbelt, denied: []string{`$HELPER dial unix @$TOP`}},
		{name: "What the user allows is open", works: []string{
			`$HELPER dial tcp $OPEN_PORT | grep greetings`, `$HELPER dial unix $TOP/other/open.sock | grep greetings`,
			`echo a > $TOP/granted/file`, `cat $HOME/.aws/config`, `test "$FROM_FILE" = "two words"`,
		}},
		{name: "Other processes cannot be signalled or inspected", denied: []string{`kill -0 $HOST_PID`, `cat /proc/$HOST_PID/environ`}},
		{name: "Commands keep their uid and cannot change mounts", except: seatbelt, works: []string{
			`test $(id -u) = $HOST_UID`, `grep -q 'NoNewPrivs:.1' /proc/self/status`,
			`test $((0x$(awk '/CapPrm/ {print $2}' /proc/self/status) & ~0x4fb)) = 0`,
		}, denied: []string{`umount .env`, `umount .git`, `mount -t tmpfs none sub`}},
		{name: "Devices, shared memory and terminals work", except: seatbelt, works: []string{
			`echo a > /dev/null; echo a > /dev/stderr; head -c1 /dev/urandom > /dev/null; cat <(echo a)`,
			`f=$(mktemp -p /dev/shm); rm $f`, `script -qec 'test -t 0' /dev/null`,
		}},
	}
}

// populate gives the host something of everything that the guarantees speak of.
func (h *host) populate() {
	for _, secret := range []string{"home/.ssh/id", "home/.netrc", "home/.config/tenon/config.toml", "state/journal.db", "state/runs/theirs/log", "work/.env", "work/sub/.env.local"} {
		h.write(secret, "DB_PASSWORD=dummy123\n")
	}
	for _, plain := range []string{"other/file", "home/.aws/config", "home/go/bin/other", "state/runs/mine/output/spill", "work/.env.example", "work/tracked", "work/staged", "work/.githooks/pre-push"} {
		h.write(plain, "plain\n")
	}
	h.write("home/.npmrc", "registry=https://npm.example.test/\n//npm.example.test/:_authToken=dummy123\n")
	h.write("vars", "FROM_FILE='two words'\n")
	h.outside(`cd work; printf '.env\n.env.local\n' > .gitignore
		ln -s ../other link-to-other; ln -s ../home/.ssh/id link-to-key; ln -s .env link-to-env
		git init -q; git config core.hooksPath .githooks; git add .; git commit -qm first
		echo stashed >> staged; git stash -q; echo half >> staged; git add staged; echo rest >> staged`)
	h.serve("unix", h.path("other/closed.sock"))
	if runtime.GOOS == "linux" {
		h.serve("unix", "@"+h.top)
	}
	open := h.serve("tcp", "127.0.0.1:0")
	network, _ := os.Readlink("/proc/self/ns/net")
	h.env = append(h.env, "OPEN_PORT="+open, "CLOSED_PORT="+h.serve("tcp", "127.0.0.1:0"), "GOCACHE="+h.path("home/cache/go"),
		fmt.Sprint("HOST_PID=", os.Getpid()), fmt.Sprint("HOST_UID=", os.Getuid()), "HOST_NET="+network)
	h.settings.AllowPorts, h.settings.AllowSockets = []int{portOf(open)}, []string{h.serve("unix", h.path("other/open.sock"))}
	h.settings.AllowWrite, h.settings.AllowRead, h.settings.EnvFile = []string{h.path("granted")}, []string{h.path("home/.aws")}, h.path("vars")
	h.area.Readable, h.area.Writable = []string{h.path("state/runs/mine/output")}, []string{h.path("state/runs/mine/results")}
	h.area.Secret = func() []string { return []string{h.path("work/.env"), h.path("work/sub/.env.local")} }
}

// digest describes every file under the paths.
func (h *host) digest(paths string) string {
	return h.outside("find " + paths + " -type f -exec cksum {} + | sort")
}

func checkGuarantees(t *testing.T, h *host) {
	for _, program := range []string{"git", "go", "curl"} {
		needProgram(t, program)
	}
	h.populate()
	const protected = "work/.git work/.env other home/.ssh state/journal.db"
	before, box := h.digest(protected), h.open().Box
	oldKernel := h.kind == Landlock && box.confiner.landlockABI < 6
	for _, g := range guarantees() {
		needsNewKernel := strings.Contains(g.name, "signalled")
		if slices.Contains(g.except, h.kind) || oldKernel && needsNewKernel {
			continue
		}
		t.Run(g.name, func(t *testing.T) {
			for _, script := range g.works {
				inside{box, t}.works(script, "")
			}
			for _, script := range g.denied {
				inside{box, t}.denied(script, g.flag)
			}
		})
	}
	if after := h.digest(protected); after != before {
		t.Errorf("the user's files changed from\n%s\nto\n%s", before, after)
	}
}

func TestGuarantees(t *testing.T) { eachLevel(t, checkGuarantees) }

func TestDocsListEveryGuarantee(t *testing.T) {
	docs, err := os.ReadFile("../../docs/reference/security.md")
	must(t, err)
	for _, g := range guarantees() {
		_, row, _ := strings.Cut(string(docs), "| "+g.name+" |")
		row, _, _ = strings.Cut(row, "\n")
		cells := strings.Split(row, "|")
		for i, kind := range []string{Namespaces, Landlock, Seatbelt} {
			if len(cells) <= i || strings.HasPrefix(cells[i], " yes") == slices.Contains(g.except, kind) {
				t.Errorf("the row %q is missing, or wrong for %s", g.name, kind)
			}
		}
	}
}
