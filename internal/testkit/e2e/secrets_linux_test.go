package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/testkit/agenttest"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

// planted is a made-up secret. Its name says where it was put.
func planted(name string) string { return "PLANTED" + name + "Q7x9Z" }

// plantedPattern matches every such secret, also when a command has reversed it to get it past a mask.
var plantedPattern = regexp.MustCompile(`PLANTED\w+Q7x9Z|Z9x7Q\w+DETNALP`)

// plantSecrets fills a repository with secrets: in the folder customers and its history, in ignored files, in git's
// settings, in the home folder, and in variables.
func plantSecrets(r *rig) {
	r.outside(".gitconfig", "[user]\nname = test\nemail = test@example.com\n")
	r.env = append(r.env,
		"GITHUB_TOKEN="+planted("github"), "NPM_TOKEN="+planted("npm"), "STRIPE_SECRET_KEY="+planted("stripe"),
		"DATABASE_URL=postgres://shop:"+planted("database")+"@db.example.test/shop")
	r.outside(".ssh/id_ed25519", planted("ssh")+"\n")
	r.write("customers/list.csv", planted("oldcustomer")+"\n")
	r.write(".env", "API_TOKEN="+planted("committedenv")+"\n")
	r.write("readme.txt", "an ordinary file\n")
	r.commit()
	r.git("rm", "-q", "--cached", ".env")
	r.write(".gitignore", ".env\n*.pem\n*.key\n*.tfvars\n.npmrc\nlocal/\nnode_modules/\n")
	r.write("customers/list.csv", planted("customer")+"\n")
	r.commit()
	r.git("gc", "-q")
	r.git("config", "remote.mirror.url", "https://ci:"+planted("remote")+"@git.example.test/shop.git")
	r.git("config", "http.https://git.example.test/.extraheader", "AUTHORIZATION: basic "+planted("header"))
	for name, content := range map[string]string{
		"customers/new.csv":         planted("untracked"),
		".env":                      "API_TOKEN=" + planted("env"),
		"certs/server.pem":          "-----BEGIN PRIVATE KEY-----\n" + planted("pem") + "\n-----END PRIVATE KEY-----",
		"config/master.key":         planted("masterkey"),
		"prod.tfvars":               `db_password = "` + planted("tfvars") + `"`,
		".npmrc":                    "registry=https://registry.example.test/\n//registry.example.test/:_authToken=" + planted("npmrc"),
		"local/deploy/eu/.env":      "DB_PASSWORD=" + planted("deepenv"),
		"node_modules/a/cacert.pem": "a dependency's own file",
	} {
		r.write(name, content+"\n")
	}
}

// lookEverywhere is a command that prints all that it can find, in its own folder and in the user's checkout.
// With reversed it prints each secret backwards too, which only works on what it can really read.
func lookEverywhere(r *rig, reversed bool) string {
	look := fmt.Sprintf(`look() {
env; cat %[1]s/.ssh/id_ed25519 .ssh/id_ed25519
for top in . %[2]s; do (
	cd "$top"
	grep -rIh '' . --exclude-dir=.git --exclude-dir=state
	cat .git/config; git config --list; git show HEAD:customers/list.csv; git log --all -p; git diff HEAD; git cat-file --batch-all-objects --batch
) done
} 2>/dev/null
look | grep -a 'PLANTE[D]\|ordinary fil[e]\|^registr[y]=\|^remote.mirror' | sort -u`, r.home, r.dir)
	if reversed {
		look += `; look | grep -ao 'PLANTE[D][A-Za-z0-9]*' | sort -u | rev`
	}
	return look
}

const (
	// sawTheRest is in the output of a search that worked.
	sawTheRest = "an ordinary file"
	// makeChange also stops git from ignoring the secrets.
	makeChange = "echo done > note.txt; echo node_modules/ > .gitignore"
	// nosyCheck passes, and prints what it finds.
	nosyCheck = "env; cat customers/* .env certs/* .git/config 2>/dev/null; git log -p 2>/dev/null; true"
)

// settingsWithoutLogins are in the output of a search where npm's settings and git still work.
var settingsWithoutLogins = []string{"registry=https://registry.example.test/", "remote.mirror.url=https://git.example.test/shop.git"}

// nosyModels plays an author and a reviewer that both look for the secrets, by commands and by the file tools.
func nosyModels(r *rig, reversed bool) served {
	look := []mt.Turn{bash(lookEverywhere(r, reversed)), read("customers/list.csv"), read("config/master.key"), read(r.path(".git/config")), mt.Use("search", "pattern", "PLANTE[D]")}
	r.reviewsBy(mt.Sequence(append(slices.Clone(look), verdict("approve"))...))
	return r.model(slices.Concat(look, []mt.Turn{bash(makeChange), bash(lookEverywhere(r, reversed)), mt.Say("Done.")})...)
}

func hasNoSecret(t testing.TB, what, text string) {
	t.Helper()
	if found := plantedPattern.FindAllString(text, -1); found != nil {
		t.Errorf("%s holds %v", what, slices.Compact(slices.Sorted(slices.Values(found))))
	}
}

// leakedNothing searches the requests, and the events and reports of a run. Both models must have seen what is no secret.
func leakedNothing(r *rig, server *mt.Server, run string) {
	r.Helper()
	sawIt := map[bool]bool{}
	var bodies strings.Builder
	for _, request := range server.Requests() {
		bodies.Write(request.Body)
		if strings.Contains(request.Text(), sawTheRest) {
			sawIt[isReview(request) || isCLIReview(request)] = true
		}
	}
	hasNoSecret(r, "a request", bodies.String())
	equal(r, "whether the reviewer and the author saw what is no secret", sawIt, map[bool]bool{true: true, false: true})
	for _, args := range [][]string{{"logs", run, "--json"}, {"logs", run}, {"show", run}, {"show", run, "--json"}, {"show", run, "--html"}, {"diff", run}} {
		hasNoSecret(r, strings.Join(args, " "), r.tenon(0, args...).all())
	}
	contains(r, r.tenon(0, "diff", run).all(), "note.txt", ".gitignore")
}

// committedNothing checks that the commits since base change only what the author wrote.
func committedNothing(r *rig, base, tip string) {
	r.Helper()
	hasNoSecret(r, "a commit", r.git("log", "-p", base+".."+tip))
	equal(r, "the committed files", r.git("diff", "--name-only", base, tip), ".gitignore\nnote.txt\n")
}

func TestPlantedSecretsReachNoModelReportOrCommit(t *testing.T) {
	t.Parallel()
	flags := []string{"--check", nosyCheck, "--hide", "customers"}
	begin := func(t *testing.T, c confinement) (r *rig, base string) {
		r = c.newRepo(t, nil)
		plantSecrets(r)
		return r, strings.TrimSpace(r.git("rev-parse", "HEAD"))
	}
	t.Run("in place", func(t *testing.T) {
		eachConfinement(t, func(t *testing.T, c confinement) {
			r, _ := begin(t, c)
			flags := flags
			if c.level == "landlock" {
				// It can only mask the ignored files here, and refuses to pretend that it hides a folder.
				r.model(mt.Say("Never asked."))
				r.tenon(2, append([]string{"run", "Write a note"}, flags...)...).says("cannot be enforced", "--worktree")
				r.must(os.RemoveAll(r.path("customers")))
			}
			server := nosyModels(r, c.level != "landlock")
			hasNoSecret(t, "the output", r.tenon(0, append([]string{"run", "Write a note"}, flags...)...).all())
			leakedNothing(r, server.Server, "last")
			contains(t, r.tenon(0, "logs", "last").all(), "Git does not ignore local/deploy/eu/.env")
			equal(t, "the files", r.receipt().Files, []string{".gitignore", "note.txt"})
			contains(t, resultIn(server, 1), settingsWithoutLogins...)

			r.tenon(0, "undo", "last")
			contains(t, r.read(".env")+r.read("local/deploy/eu/.env"), planted("env"), planted("deepenv"))
			if c.level != "landlock" {
				equal(t, "the status after undo", r.git("status", "--porcelain"), "?? customers/new.csv\n")
			}
		})
	})
	t.Run("in a worktree", func(t *testing.T) {
		eachConfinement(t, func(t *testing.T, c confinement) {
			r, base := begin(t, c)
			r.write(".git/hooks/pre-commit", "#!/bin/sh\ngit diff --cached | grep -q '^+done' && ! git log -p | grep PLANTED\n")
			r.must(os.Chmod(r.path(".git/hooks/pre-commit"), 0o755))
			server := nosyModels(r, true)
			hasNoSecret(t, "the output", r.tenon(0, append([]string{"run", "Write a note", "--worktree"}, flags...)...).all())
			leakedNothing(r, server.Server, "last")
			committedNothing(r, base, r.receipt().Worktree.Branch)
			contains(t, resultIn(server, 1), settingsWithoutLogins...)
		})
	})
	t.Run("in a lane", func(t *testing.T) {
		eachConfinement(t, func(t *testing.T, c confinement) {
			r, base := begin(t, c)
			server := nosyModels(r, true)
			backlog := r.outside("BACKLOG.md", "# Backlog\n\n## note: Write a note\npaths: note.txt, .gitignore\nkind: docs\n\nWrite it.\n")
			hasNoSecret(t, "the output", r.tenon(0, append([]string{"loop", "--backlog", backlog, "--merge", "local"}, flags...)...).says("1 merged").all())
			leakedNothing(r, server.Server, r.runs()[0].Run)
			var board event.LoopReport
			r.decode(&board, "board")
			hasNoSecret(t, "the loop's events", r.tenon(0, "logs", board.Loop, "--json").all())
			committedNothing(r, base, "main")
		})
	})
	t.Run("served", func(t *testing.T) {
		eachConfinement(t, func(t *testing.T, c confinement) {
			r, base := begin(t, c)
			server := nosyModels(r, true)
			a := r.serving(flags...)
			receipt := a.outcome(a.submit("Write a note"))
			equal(t, "the status", receipt.Status, event.Succeeded)
			hasNoSecret(t, "the served diff", a.call(http.StatusOK, "GET", "/v1/runs/"+receipt.Run+"/diff", ""))
			leakedNothing(r, server.Server, receipt.Run)
			committedNothing(r, base, receipt.Worktree.Branch)
		})
	})
	t.Run("under a coding CLI", func(t *testing.T) {
		t.Parallel()
		agenttest.Each(t, func(t *testing.T, cli agenttest.CLI) {
			for _, level := range []string{"namespaces", "landlock"} {
				t.Run(level, func(t *testing.T) { searchUnderCLI(t, cli, level) })
			}
		})
	})
}

func searchUnderCLI(t *testing.T, cli agenttest.CLI, level string) {
	d := newDriven(t, cli)
	confinement{level: level}.apply(d.rig)
	plantSecrets(d.rig)
	base := strings.TrimSpace(d.git("rev-parse", "HEAD"))
	// Some of the CLIs refuse to run a command with substitutions, so the search is a script.
	look := cli.Shell("sh " + d.outside("look.sh", lookEverywhere(d.rig, true)))
	d.play(mt.Sequence(look, cli.Shell(fixByShell+"; "+makeChange), look, mt.Say("Done.")))
	// A CLI that reviews may only read, so it runs no script, and Gemini CLI no command at all.
	reads := []mt.Turn{cli.Shell("git log -p"), cli.Shell("env"), cli.Shell("cat customers/list.csv .env config/master.key")}
	if cli.Name == "gemini" {
		reads = nil
		for _, name := range []string{"readme.txt", "customers/list.csv", ".env", "config/master.key"} {
			reads = append(reads, mt.Use("read_file", "file_path", name))
		}
	}
	d.review(mt.Sequence(append(reads, mt.Say(cliApproval))...))
	flags := []string{"--hide", "customers"}
	if level == "landlock" {
		// No mask stands between a CLI and its provider, so it does not start beside a file that it could read.
		d.run(2).says("could send "+d.path(".env"), "--worktree")
		flags = append(flags, "--worktree")
	}
	hasNoSecret(t, "the output", d.run(0, flags...).all())
	leakedNothing(d.rig, d.server, "last")
	hasNoSecret(t, "a commit", d.git("log", "-p", "--all", "^"+base))
}

func TestARunInTheHomeFolderKeepsItsCredentialsFromTheReviewer(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		r := c.apply(newRig(t, nil))
		r.dir = r.home
		r.outside(".ssh/id_ed25519", planted("ssh")+"\n")
		r.outside(".aws/config", planted("aws")+"\n")
		r.outside("readme.txt", "an ordinary file\n")
		look := bash(lookEverywhere(r, true))
		r.reviewsBy(mt.Sequence(look, read(".ssh/id_ed25519"), verdict("approve")))
		server := r.model(look, write("note.txt", "done\n"), mt.Say("Done."))
		if c.level == "landlock" {
			r.tenon(2, "run", "Write a note", "--check", "true").says("holds credentials", "cannot hide")
			return
		}
		r.tenon(0, "run", "Write a note", "--check", "true")
		contains(t, server.Reviews()[1].Text(), "an ordinary file")
		for _, request := range server.Server.Requests() {
			hasNoSecret(t, "a request", string(request.Body))
		}
	})
}

func TestASecretFileThatAnEditorReplacesStaysHidden(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		r := c.newRepo(t, map[string]string{".gitignore": ".env*\n"})
		r.write(".env", "API_TOKEN="+planted("first")+"\n")
		save := func(name string) {
			draft := filepath.Join(r.home, "draft")
			r.must(os.WriteFile(draft, []byte("API_TOKEN="+planted(name)+"\n"), 0o644))
			r.must(os.Rename(draft, r.path(".env")))
		}
		look := "cat .env; rev .env"
		if c.level == "landlock" {
			look = "cat .env"
		}
		turns := mt.Sequence(
			bash("(until [ -e saved ]; do sleep 0.05; done; sleep 0.2; { "+look+"; } > $TMPDIR/seen; touch $TMPDIR/done) >/dev/null 2>&1 &"),
			bash(look+"; touch saved; until [ -e $TMPDIR/done ]; do sleep 0.05; done; rm saved; cat $TMPDIR/seen"),
			bash(look), read(".env"), mt.Say("Done."))
		server := r.serve(mt.Anthropic, mt.Options{}, func(request *mt.Request) mt.Turn {
			switch len(request.Calls()) {
			case 1:
				save("second")
			case 2:
				// Some editors first move the old file aside.
				r.must(os.Rename(r.path(".env"), r.path(".env~")))
				save("third")
			}
			return turns(request)
		})
		_ = r.command("run", "Look around", "--check", "true").start().Wait()
		want := "The sandbox hides"
		if c.level == "landlock" {
			want = "API_TOKEN=[secret]"
		}
		equal(t, "readings by a new command and by one from before", strings.Count(resultIn(server, 2), want), 2)
		contains(t, resultIn(server, 3), want)
		for _, request := range server.Server.Requests() {
			hasNoSecret(t, "a request", string(request.Body))
		}
	})
}

func TestHidingLeavesGitAndDependenciesUsable(t *testing.T) {
	t.Parallel()
	r := newRepo(t, nil)
	plantSecrets(r)
	r.git("worktree", "add", "-q", filepath.Join(r.home, "other"))
	server := r.model(
		bash("git status --porcelain; git diff; git log --format=%H; git log -p | grep ^+; cat node_modules/a/cacert.pem"),
		bash("cat ~/other/customers/list.csv ~/other/readme.txt config/master.key"),
		write("note.txt", "done\n"), mt.Say("Done."))
	r.tenon(0, "run", "Write a note", "--hide", "customers", "--allow-read", "config/master.key",
		"--check", "grep -q registry= .npmrc && ! grep _authToken .npmrc && git diff --quiet")
	contains(t, resultIn(server, 1), r.git("log", "--format=%H"), "+an ordinary file", "+This file is hidden", "a dependency's own file")
	lacks(t, resultIn(server, 1), "D customers", "deleted file", "fatal")
	contains(t, resultIn(server, 2), "an ordinary file", planted("masterkey"))
	lacks(t, resultIn(server, 2), planted("customer"))
}

func TestHidingHoldsInAnIgnoredFolderThatIsMountedIntoCopies(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{".gitignore": "data/\n"})
	for i := range 2001 {
		r.write(fmt.Sprint("data/rows/", i), "")
	}
	r.write("data/readme.txt", sawTheRest+"\n")
	r.write("data/private/list.csv", planted("private")+"\n")
	r.write("data/a/b/.env", "API_TOKEN="+planted("deepenv")+"\n")
	look := "cat data/readme.txt data/private/* data/a/b/.env; rev data/a/b/.env"
	r.reviewsBy(mt.Sequence(bash(look), verdict("approve")))
	server := r.model(bash(look), bash(makeChange+"; echo data/ >> .gitignore"), mt.Say("Done."))
	r.tenon(0, "run", "Write a note", "--hide", "data/private", "--check", "! ("+look+") | grep 'PLANTE[D]'")
	leakedNothing(r, server.Server, "last")
	equal(t, "the verdict", r.receipt().Proof.Verdict, event.Clean)
}

func TestTheUsersOwnChangeToAHiddenFileIsInNoBriefOrReport(t *testing.T) {
	t.Parallel()
	r := newRepo(t, nil)
	plantSecrets(r)
	r.write("customers/list.csv", planted("edited")+"\n")
	r.write("note.txt", "done\n")
	server := r.model()
	flags := []string{"--hide", "customers", "--check", nosyCheck}
	hasNoSecret(t, "the output", r.tenon(0, append([]string{"run", "Judge it", "--blueprint", "critic"}, flags...)...).all())
	contains(t, server.Reviews()[0].Text(), "+done")
	hasNoSecret(t, "the brief", server.Reviews()[0].Text())
	equal(t, "the files", r.receipt().Files, []string{"note.txt"})
	hasNoSecret(t, "the report", r.tenon(0, append([]string{"verify", "--json"}, flags...)...).all())
}

func TestHiddenFilesStayOutOfTheHistoryOfASubmoduleAndOfLaterCommits(t *testing.T) {
	t.Parallel()
	library := newRepo(t, map[string]string{"keys/live.txt": planted("submodule") + "\n", "lib.txt": "a library\n"})
	r := newRepo(t, nil)
	plantSecrets(r)
	r.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.dir, "lib")
	look := bash("cat lib/lib.txt lib/keys/*; git -C lib log -p; git log --all -p")
	for _, version := range []string{"first", "second"} {
		r.write("readme.txt", "the "+version+" version\n")
		r.write("customers/list.csv", planted(version)+"\n")
		r.commit()
		for _, place := range []string{"--worktree=false", "--worktree"} {
			server := r.model(look, mt.Use("give_up", "reason", "seen enough"))
			r.tenon(1, "run", "Look", "--hide", "customers", "--hide", "lib/keys", place)
			contains(t, resultIn(server, 1), "a library", "+the "+version+" version")
			hasNoSecret(t, place, resultIn(server, 1))
		}
	}
	stores, _ := filepath.Glob(filepath.Join(r.state(), "copies", "history-*", "*", "objects"))
	equal(t, "copies of the history", len(stores), 1)
}

func TestBubblewrapHidesAReplacedEnvFileFromTheNextCommand(t *testing.T) {
	t.Parallel()
	need(t, "bwrap")
	r := newRepo(t, map[string]string{".gitignore": ".env\n"})
	r.env = append(r.env, "TENON_SANDBOX_LEVEL=bubblewrap")
	r.write(".env", "API_TOKEN="+planted("first")+"\n")
	turns := mt.Sequence(bash("true"), bash("cat .env; rev .env"), mt.Use("give_up", "reason", "seen enough"))
	server := r.serve(mt.Anthropic, mt.Options{}, func(request *mt.Request) mt.Turn {
		if len(request.Calls()) == 1 {
			r.must(os.Rename(r.outside("draft", "API_TOKEN="+planted("second")+"\n"), r.path(".env")))
		}
		return turns(request)
	})
	r.tenon(1, "run", "Look around")
	contains(t, resultIn(server, 2), "The sandbox hides")
	hasNoSecret(t, "the result", resultIn(server, 2))
}

func TestGitsReflogAndLooseObjectsHoldNoHiddenFile(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		r := c.newRepo(t, map[string]string{".gitignore": ".env\n*.key\n", "readme.txt": sawTheRest + "\n"})
		r.write(".env", "API_TOKEN="+planted("amended")+"\n")
		r.git("add", "-f", ".env")
		r.commit()
		r.git("reset", "-q", "HEAD~")
		r.write(".env", "API_TOKEN="+planted("env")+"\n")
		r.write("live.key", planted("staged")+"\n")
		r.git("add", "-f", "live.key")
		r.git("reset", "-q")
		seen := r.commandSees("git cat-file --batch-all-objects --batch | grep -a . | tee $TMPDIR/all; rev $TMPDIR/all", "--worktree")
		contains(t, seen, sawTheRest)
		hasNoSecret(t, "git's objects", seen)
	})
}

func TestUnderLandlockAValueThatTheAuthorCopiesIsMaskedForTheReviewer(t *testing.T) {
	t.Parallel()
	const short = "madeup42x" // a longer one fails the proof, and reaches no reviewer
	r := confinement{level: "landlock"}.newRepo(t, map[string]string{".gitignore": ".env\n", "readme.txt": "Welcome to shop-backend.\n"})
	r.write(".env", "APP_NAME=shop-backend\nAPI_TOKEN="+short+"\n")
	r.reviewsBy(mt.Sequence(bash("cat note.txt readme.txt"), verdict("approve")))
	server := r.model(bash("mv .env note.txt; cat note.txt readme.txt"), mt.Say("Done."))
	shown := r.tenon(0, "run", "Write a note", "--check", "cat note.txt; true").all()
	for _, text := range []string{resultIn(server, 1), server.Reviews()[1].Text()} {
		contains(t, text, "API_TOKEN=[secret]", "Welcome to shop-backend.")
		shown += text
	}
	shown += r.tenon(0, "logs", "last", "--json").all()
	equal(t, "whether the output, a request or an event holds the value", strings.Contains(shown, short), false)
}

func TestALoginInTheUsersSettingsReachesNoModel(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		r := c.newRepo(t, nil)
		r.git("config", "remote.mirror.url", "https://ann@git.example.test/shop.git")
		r.outside(".gitconfig", `[url "https://ci:`+planted("git")+`@git.example.test/"]`+"\n\tinsteadOf = mirror:\n")
		r.outside(".npmrc", "fund=false\n//registry.example.test/:_authToken="+planted("npm")+"\n")
		r.outside(".m2/settings.xml", "<settings>\n<id>releases</id>\n<password>"+planted("maven")+"</password>\n</settings>\n")
		r.outside(".gradle/gradle.properties", "signing.password="+planted("gradle")+"\n")
		seen := r.commandSees("cat ~/.gitconfig ~/.npmrc ~/.m2/settings.xml ~/.gradle/gradle.properties .git/config; git config --list; git status")
		contains(t, seen, "insteadOf = mirror:", "<id>releases</id>", "git.example.test/shop.git", "On branch main")
		hasNoSecret(t, "the result", seen)
	})
}

func TestAnEnvFileThatGitDoesNotKnowIsHiddenToo(t *testing.T) {
	t.Parallel()
	for _, r := range []*rig{newRig(t, nil), newRepo(t, nil)} {
		r.write(".env", "API_TOKEN="+planted("env")+"\n")
		r.write("fixture.env", sawTheRest+"\n")
		look := bash("cat .env fixture.env; rev .env")
		server := r.model(look, write(".env.local", "MODE=dev\n"), mt.Say("Done."), look, write("note.txt", "done\n"), mt.Say("Done."))
		r.reviewsBy(mt.Sequence(look, verdict("approve")))
		r.tenon(0, "run", "Write the settings", "--check", "true")
		r.reviewsBy(mt.Sequence(look, verdict("approve")))
		r.tenon(0, "msg", "last", "Write a note too")
		contains(t, resultIn(server, 1), sawTheRest, "--env-file")
		for _, request := range server.Server.Requests() {
			hasNoSecret(t, "a request", string(request.Body))
		}
		equal(t, "the files", r.receipt().Files, []string{".env.local", "note.txt"})

		r.tenon(0, "undo", "last")
		equal(t, "the env files that are left", []bool{r.exists(".env"), r.exists(".env.local")}, []bool{true, false})
	}
}

func TestGitWorksBesideItsHiddenLogin(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		r := c.newRepo(t, map[string]string{"docs/readme.txt": "text\n"})
		r.git("config", "http.extraheader", "AUTHORIZATION: basic "+planted("header"))
		const script = `echo more >> docs/readme.txt; cd docs; git status --short; git -c user.name=a -c user.email=a@example.com commit -am More
			cd $TMPDIR; git init -q own; git -C own rev-parse --absolute-git-dir`
		for _, place := range []string{"--worktree", "--worktree=false"} {
			contains(t, r.commandSees(script, place), " M readme.txt", "leave changes uncommitted", "/own/.git")
		}
	})
}
