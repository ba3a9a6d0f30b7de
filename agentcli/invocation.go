package agentcli

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
)

// invocation gathers what one process is started with.
type invocation struct {
	Request
	cli     *descriptor
	user    user
	account *account
	program program
	scratch *scratch
	project project
	// copies is the folder of the attachments that had to be copied, if any had.
	copies      string
	attachments []attached
	confined    bool
	delegating  bool
	// home is nil under SharedHome. folder is where the CLI keeps its files.
	home   *Home
	folder string

	args  []string
	env   environment
	needs Needs
	// conversation is set where the id is known before the CLI names it.
	conversation string
	// remarks follow the run's first event.
	remarks []*event.Diagnostic
}

func (v *invocation) add(args ...string) { v.args = append(v.args, args...) }

// option adds a flag if it has a value.
func (v *invocation) option(flag, value string) {
	if value != "" {
		v.add(flag, value)
	}
}

// clean reports whether the CLI's files are in a home of the run's.
func (v *invocation) clean() bool { return v.home != nil && !v.account.tiedToHome }

// inHome returns the name in a clean home of one of the CLI's files.
func (v *invocation) inHome(name string) string { return filepath.Join(v.cli.folderIn("."), name) }

// writeSettings puts the account's JSON files in a clean home, over whatever an earlier run left.
func (v *invocation) writeSettings() error {
	if !v.clean() {
		return nil
	}
	for name, settings := range v.account.settings {
		text, err := json.Marshal(settings)
		if err == nil {
			err = v.home.write(v.inHome(name), text)
		}
		if err != nil {
			return fmt.Errorf("write the settings of the clean home: %w", err)
		}
	}
	return nil
}

// launch builds the arguments, files and environment of one process. Later variables win: inherited ones, the
// hardening, the runner's, the CLI's, the request's, the home's, and the git wrapper's.
func (v *invocation) launch(r *Runner) (Launch, error) {
	v.args = slices.Clone(v.program.args)
	v.conversation = v.Resume
	v.needs = Needs{
		Hosts: v.account.hosts, Keychain: v.account.keychain, ReadOnly: v.Permission == ReadOnly,
		Readable: append([]string{v.scratch.path}, v.program.files...), Writable: []string{v.scratch.output()},
	}
	passed := slices.Concat(v.PassEnv, v.account.pass)
	if v.CloudCredentials {
		passed = append(passed, cloudVariables()...)
		v.needs.Readable = append(v.needs.Readable, v.user.cloudFiles()...)
	}
	for _, file := range v.attachments {
		v.needs.Readable = append(v.needs.Readable, file.Path)
	}
	v.env = r.environ.withoutSecrets(passed, r.options.Secrets).hardened()
	v.env.set(slices.Concat(r.options.Env, v.cli.quiet, v.program.env, v.account.env)...)
	if err := v.prepareHome(); err != nil {
		return Launch{}, fmt.Errorf("prepare the clean home: %w", err)
	}
	if err := v.cli.configure(v); err != nil {
		return Launch{}, err
	}
	v.env.set(v.Env...)
	if v.clean() {
		v.env.set(v.home.Env()...)
	}
	v.env.set(markVariable + "=" + filepath.Base(v.scratch.path))
	if r.options.GuardGit {
		if err := v.wrapGit(); err != nil {
			return Launch{}, fmt.Errorf("write the git guard: %w", err)
		}
	}
	return Launch{Agent: v.Agent, Path: v.program.path, Args: v.args, Env: v.env.entries, Dir: v.Dir, Needs: v.needs}, nil
}

// prepareHome decides where the CLI keeps its files, and shares the user's sign-in with a clean home.
func (v *invocation) prepareHome() error {
	v.folder = v.user.folder
	if v.home == nil {
		v.needs.Writable = append(v.needs.Writable, v.folder)
		return nil
	}
	v.needs.Writable = append(v.needs.Writable, v.home.path)
	if !v.clean() {
		v.remarks = append(v.remarks, warning("home_not_clean", "the sign-in is tied to "+v.folder+", so the conversation is kept there; its settings are not loaded", ""))
		return nil
	}
	v.folder = v.cli.folderIn(v.home.path)
	v.home.unlink() // an earlier caller may have died before it could take its sign-in out
	var failures []error
	for _, name := range v.account.links {
		needed, err := v.home.link(v.inHome(name), v.user.file(name))
		failures = append(failures, err)
		if needed != "" {
			v.needs.Writable = append(v.needs.Writable, needed)
		}
	}
	return errors.Join(failures...)
}

// fullPrompt is the request's, with the attachments and, for a new conversation, the rule on delegation.
func (v *invocation) fullPrompt() string {
	parts := []string{v.Prompt}
	if strings.HasPrefix(strings.TrimSpace(v.Prompt), "/") {
		parts = []string{"The request:", v.Prompt} // or the CLI would take it for one of its own commands
	}
	if len(v.attachments) > 0 {
		parts = append(parts, describeAttachments(v.attachments))
	}
	if v.delegating && v.Resume == "" && v.cli.capabilities.Subagents {
		parts = append(parts, v.delegationRule())
	}
	return strings.Join(parts, "\n\n")
}
