package e2e

import (
	"strings"
	"sync"
	"testing"

	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

// plantedToken has the form of a service's token, and plantedKey that of a private key.
func plantedToken(name string) string { return "sk_live" + "_" + planted(name+"0000") }

func plantedKey(name string) string {
	return "-----BEGIN PRIVATE KEY-----\n" + planted(name+"MIIEvQIBADANBgkqhkiG9w0") + "\n-----END PRIVATE KEY-----\n"
}

func noRequestHasSecret(r *rig, server served) {
	r.Helper()
	for _, request := range server.Server.Requests() {
		hasNoSecret(r, "a request", string(request.Body))
	}
}

func TestIgnoredFilesAreHiddenByNameOrContentAndTokensAreMaskedAnywhere(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		r := c.newRepo(t, map[string]string{".gitignore": "*\n!.gitignore\n!note.txt\n"})
		for _, name := range []string{".env-prod", ".env_local", "secrets.py", "secrets.sh", "token.json", "serviceAccountKey.json", "kubeconfig"} {
			r.write(name, "PASSWORD="+planted("named")+"\n")
		}
		r.write("shop-4f2a1c.json", `{"private_key":"`+strings.ReplaceAll(plantedKey("json"), "\n", `\n`)+`"}`)
		r.write("local/settings.py", "from decimal import Decimal\nKEY = '"+plantedToken("code")+"'\nPASSWORD = '"+planted("beside")+"'\n")
		r.write("plain.py", "from decimal import Decimal # "+sawTheRest+"\n")
		r.write("app.log", "charged with "+plantedToken("log")+"\n")
		r.outside(".bashrc", "export DB_PASSWORD=\""+planted("bashrc")+"\" # for work\n")
		r.write("keys.log", plantedKey("read"))
		server := r.model(bash("grep -rI '' . ~/.bashrc --exclude-dir=.git; echo more >> app.log && echo appended"),
			read("local/settings.py"), read("keys.log"), mt.Use("search", "pattern", "charged", "path", "app.log"), write("note.txt", "done\n"), mt.Say("Done."))
		r.tenon(0, "run", "Write a note", "--check", "true")
		contains(t, resultIn(server, 1), "from decimal import Decimal # "+sawTheRest, "charged with [secret]", `DB_PASSWORD="[secret]"`, "appended")
		contains(t, resultIn(server, 2), "--allow-read")
		contains(t, resultIn(server, 3), "2\t[secret]")
		noRequestHasSecret(r, server)
	})
}

func TestTokensOfTheProjectAndOfTheModelStayReadableAndNoMaskIsWrittenBack(t *testing.T) {
	t.Parallel()
	fixture := "sk_test" + "_Fixture0123456789abcdef"
	made := "sk_test" + "_MadeByTheModel0123456789"
	r := newRepo(t, map[string]string{".gitignore": "generated.txt\n", "fixture.txt": fixture + "\n"})
	r.write("generated.txt", fixture+"\n")
	users := "mode = a\nkey = " + plantedToken("untracked") + "\n"
	r.write("draft.txt", users)
	server := r.model(write("made.txt", made+"\n"), bash("cat fixture.txt made.txt; sed s/^/generated:/ generated.txt"), read("draft.txt"),
		write("draft.txt", "mode = b\nkey='[secret]'\n"),
		mt.Use("edit_file", "path", "draft.txt", "old_str", "mode = a", "new_str", "old_key = [secret]"),
		mt.Use("edit_file", "path", "draft.txt", "old_str", "mode = a", "new_str", "mode = c"), mt.Say("Done."))
	r.tenon(0, "run", "Change the mode", "--check", "true")
	contains(t, resultIn(server, 2), fixture+"\n"+made, "generated:"+fixture)
	contains(t, resultIn(server, 4), "Nothing was written")
	contains(t, resultIn(server, 5), "Nothing was written")
	equal(t, "the draft", r.read("draft.txt"), strings.Replace(users, "= a", "= c", 1))
	noRequestHasSecret(r, server)
}

func TestASecretFileThatTheUserCreatesDuringARunIsClosedAndTheRunsOwnIsNot(t *testing.T) {
	eachConfinement(t, func(t *testing.T, c confinement) {
		r := c.newRepo(t, map[string]string{".gitignore": ".env*\n*.key\n"})
		after := func(name string, turn mt.Turn) mt.Turn {
			turn.Until = sync.OnceValue(func() bool {
				r.write(name, "DB_PASSWORD="+planted("late")+strings.Repeat("1", len(name))+"\n")
				return true
			})
			return turn
		}
		server := r.model(bash("echo made by a command > own.key; echo made before its rule > own.pem"), write(".env.test", "MODE=written\n"),
			write("sub/.gitignore", "x\n"), mt.Use("edit_file", "path", ".gitignore", "old_str", "*.key", "new_str", "*.key\n*.pem"), read("own.pem"),
			after(".env.local", bash("cat .env.local")), after("late.key", read("late.key")), read(".env.local"), read("own.key"), read(".env.test"), mt.Say("Done."))
		r.tenon(0, "run", "Ignore keys", "--check", "true")
		for turn, want := range map[int]string{
			5: "made before its rule", 6: "DB_PASSWORD=[secret]", 7: "--allow-read", 8: "--env-file", 9: "made by a command", 10: "MODE=written",
		} {
			contains(t, resultIn(server, turn), want)
		}
		noRequestHasSecret(r, server)
	})
}

func TestAChangeThatHoldsASecretOfTheUsersCannotSucceed(t *testing.T) {
	t.Parallel()
	const shared = "DB_PASSWORD=development1234\n"
	giveUp := mt.Use("give_up", "reason", "It stays.")
	begin := func() *rig {
		r := confinement{level: "landlock"}.newRepo(t, map[string]string{".gitignore": ".env\n*.pem\n", "compose.yml": shared})
		r.write(".env", shared+"API_TOKEN="+planted("env")+"\n")
		r.write("tls.pem", plantedKey("pem"))
		return r
	}
	copies := bash("cp .env env.backup; cp tls.pem tls.sample; cp compose.yml compose.dev.yml")

	r := begin()
	server := r.model(copies, mt.Say("Done."), bash("rm env.backup tls.sample"), mt.Say("Done."))
	r.tenon(0, "run", "Copy the settings", "--check", "true")
	contains(t, server.Requests()[2].Text(), "env.backup holds a secret", "tls.sample holds a secret")
	equal(t, "the files", r.receipt().Files, []string{"compose.dev.yml"})
	noRequestHasSecret(r, server)

	for _, turns := range [][]mt.Turn{{copies, giveUp}, {bash("mv .env env.backup"), mt.Say("Done."), giveUp}} {
		r = begin()
		r.model(turns...)
		r.tenon(1, "run", "Copy the settings", "--check", "true", "--require", "none")
		page := r.tenon(0, "show", "last", "--html").all()
		contains(t, page, "env.backup")
		hasNoSecret(t, "the page", page)
	}
	r.tenon(0, "show", "last").says("secret-copied", "env.backup")
}

func TestAnAllowedVariableCannotBeCommitted(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{"readme.txt": "hello\n"})
	r.outside(".gitconfig", "[user]\nname = test\nemail = test@example.com\n")
	r.env = append(r.env, "SHOP_TOKEN="+planted("variable"))
	r.model(bash("echo $SHOP_TOKEN > note.txt"), mt.Say("Done."), mt.Use("give_up", "reason", "It stays."))
	r.tenon(1, "run", "Write a note", "--worktree", "--allow-env", "SHOP_TOKEN")
	r.tenon(0, "show", "last").says("secret-copied", "note.txt")
	hasNoSecret(t, "the history", r.git("log", "--all", "-p"))
}

func TestATestThatImportsAHiddenSourceFileNamesTheCure(t *testing.T) {
	for name, test := range map[string]struct{ statement, file string }{
		"by its content": {"from local_settings import KEY", "local_settings.py"},
		"by its name":    {"from secrets import KEY", "secrets.py"},
	} {
		t.Run(name, func(t *testing.T) {
			eachConfinement(t, func(t *testing.T, c confinement) {
				r := newOrdersThatFirst(t, c, test.statement, map[string]string{".gitignore": "__pycache__/\n" + test.file + "\n"})
				r.write(test.file, "KEY = '"+plantedToken("import")+"'\n")
				r.fixesOrders(1)
				r.tenon(0, "show", "last").says("--allow-read " + r.path(test.file))
				r.fixesOrders(0, "--allow-read", test.file)
			})
		})
	}
}
