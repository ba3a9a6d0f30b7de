package forge

import (
	"context"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// ghSource stands where messages name the variable that holds the token.
const ghSource = "gh's sign-in"

// ghTimeout leaves a person time to unlock the keyring.
const ghTimeout = time.Minute

// ghVariables are those by which gh finds its settings and the system's keyring.
var ghVariables = []string{
	"PATH", "HOME", "USER", "GH_CONFIG_DIR", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR",
	"DBUS_SESSION_BUS_ADDRESS", "APPDATA", "LOCALAPPDATA", "USERPROFILE", "SystemRoot",
}

// signInHost is the host that gh knows the account by. The remote's host may be an SSH alias of GitHub's cloud.
func signInHost(repo Repo, api string) string {
	if u, err := url.Parse(api); err == nil {
		if host := strings.TrimPrefix(strings.ToLower(u.Hostname()), "api."); inCloud(host) {
			return host
		}
	}
	return repo.Host
}

// ghToken asks GitHub's command-line program for its token. It is empty if there is no gh or no sign-in.
func ghToken(host string, getenv func(string) string) string {
	program := findGH(getenv("PATH"))
	if program == "" {
		return ""
	}
	ctx, cancel := context.WithTimeout(context.Background(), ghTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, "auth", "token", "--hostname", host)
	cmd.WaitDelay = time.Second
	for _, name := range ghVariables {
		if value := getenv(name); value != "" {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	out, err := cmd.Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(out))
}

// findGH passes over relative folders, where the repository could supply the program.
func findGH(path string) string {
	for _, dir := range filepath.SplitList(path) {
		if program, err := exec.LookPath(filepath.Join(dir, "gh")); err == nil && filepath.IsAbs(dir) {
			return program
		}
	}
	return ""
}
