package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/report/prose"
)

// Commands returns the tree of commands, to make man pages and completions from.
func Commands() *cobra.Command {
	return (&app{stdout: io.Discard, stderr: io.Discard, getenv: os.Getenv}).root()
}

func (a *app) root() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "tenon",
		Short: "A coding agent that can be left alone",
		Long: "A coding agent that can be left alone. It makes a change, runs your tests on it, has it reviewed,\n" +
			"and tells you whether to trust it.",
		Example: "  tenon demo                                 # see how it works; needs no key\n" +
			"  tenon init                                 # can tenon run this project's tests?\n" +
			"  tenon run \"Make the failing test pass\"     # make a change\n" +
			"  tenon ask \"Where are retries decided?\"     # ask a question",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRun: func(cmd *cobra.Command, _ []string) {
			a.makeHost(givenSettings(cmd))
			a.line = commandLineOf(cmd)
			a.checkCommandLine()
		},
	}
	a.setOutput(root)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; %s --help lists the flags", err, cmd.CommandPath())
	})
	root.PersistentFlags().StringVarP(&a.dir, "dir", "C", "", "work in this `folder` instead of the current one")
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print results as JSON")
	root.PersistentFlags().String(config.StoreKey, "", "keep the journal in PostgreSQL, at this postgres:// `URL`")
	_ = root.MarkPersistentFlagDirname("dir") // fails only for a flag that does not exist

	group := func(id, title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: id, Title: title})
		for _, c := range commands {
			c.GroupID = id
			root.AddCommand(c)
		}
	}
	group("work", "Work:", a.initCommand(), a.runCommand(), a.askCommand(), a.verifyCommand(), a.landCommand(), a.followCommand(), a.loopCommand())
	group("read", "Read runs (RUN is an id, a unique prefix, or last):", a.lsCommand(), a.showCommand(), a.logsCommand(), a.diffCommand(), a.costCommand(), a.boardCommand(), a.inboxCommand())
	group("steer", "Steer a run or a loop, from any terminal:", a.resumeCommand(), a.msgCommand(), a.respondCommand(), a.stopCommand(), a.undoCommand())
	group("serve", "Serve other programs:", a.serveCommand(), a.acpCommand(), a.mcpCommand(), a.workerCommand())
	group("support", "Support:", a.demoCommand(), a.doctorCommand(), a.evalCommand(), a.gcCommand(), a.trustCommand(), a.validateCommand(), a.packageCommand(), a.auditCommand(), a.benchCommand(), a.versionCommand())
	root.SetHelpCommandGroupID("support")
	root.SetCompletionCommandGroupID("support")
	refuseUnknownTopics(root)
	explainTerms(root)
	return root
}

// explainTerms ends each page of help with the meanings of the terms that it uses.
func explainTerms(root *cobra.Command) {
	help := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		help(cmd, args)
		fmt.Fprint(cmd.OutOrStdout(), glossaryOf(cmp.Or(cmd.Long, cmd.Short)+"\n"+cmd.UsageString()))
	})
}

// suggestCommand adds to the error of a command line that begins with a sentence, where a command belongs.
func suggestCommand(err error, args []string) error {
	if err == nil || len(args) == 0 || strings.HasPrefix(args[0], "-") || !strings.Contains(args[0], " ") {
		return err
	}
	if prose.IsQuestion(args[0]) {
		return fmt.Errorf("%w; for a question, use: %s", err, prose.AskCommand(args[0]))
	}
	return fmt.Errorf(`%w; for a task, use: tenon run "..."`, err)
}

// refuseUnknownTopics makes `help` and `completion` fail on an argument that they would answer with help and success.
func refuseUnknownTopics(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, c := range root.Commands() {
		switch c.Name() {
		case "help":
			c.Args = func(_ *cobra.Command, args []string) error {
				_, _, err := root.Find(args)
				return err
			}
		case "completion":
			c.Args = cobra.ArbitraryArgs
			c.RunE = func(*cobra.Command, []string) error {
				return errors.New("name the shell: tenon completion bash, zsh, fish or powershell")
			}
		}
	}
}

// argumentCount returns a check of the number of a command's arguments, whose error shows the command's usage.
func argumentCount(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return fmt.Errorf("too few arguments; usage: %s", cmd.UseLine())
		case len(args) > most && most > 0:
			return fmt.Errorf("too many arguments (put quotes round text that has spaces); usage: %s", cmd.UseLine())
		case len(args) > most:
			return fmt.Errorf("%s takes no arguments", cmd.CommandPath())
		}
		return nil
	}
}

// completeRun offers run ids for a command's first argument.
func (a *app) completeRun(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	a.makeHost(givenSettings(cmd)) // the host from PersistentPreRun was made before this command's flags were parsed
	s, err := a.host.Store()
	if err != nil || len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	ids, _ := s.IDs("") // completion has nowhere to report an error
	options := []string{"last"}
	for _, id := range ids[:min(len(ids), 30)] {
		if r, err := s.Receipt(id); err == nil {
			options = append(options, fmt.Sprintf("%s\t%s: %s", id, r.Status, prose.Line(r.Task, 60)))
		}
	}
	return options, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}
