package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/cli/screen"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/config/tomldoc"
	"github.com/tenon/tenon/internal/files/textfile"
)

// askToDoWithoutSandbox reports whether the user agrees to run with no sandbox. It asks only on
// Windows, which never has one, and only at a terminal.
func (a *app) askToDoWithoutSandbox() bool {
	if runtime.GOOS != "windows" || !screen.IsTerminal(a.stdin) || !screen.IsTerminal(a.stderr) {
		return false
	}
	paths, err := config.Locate(a.getenv)
	return err == nil && optOut(a.stdin, a.stderr, paths.ConfigFile)
}

// optOut asks whether to run with no sandbox on a system that has none, and keeps a yes so as to ask only once.
func optOut(in io.Reader, out io.Writer, configFile string) bool {
	fmt.Fprint(out, "tenon has no sandbox on this system: the model's commands would run with all your rights.\nRun without one, now and from now on? [y/N] ")
	answer, _ := bufio.NewReader(in).ReadString('\n') // no answer is a no
	if !slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
		return false
	}
	if err := prependSetting(configFile, `sandbox = "off"`); err != nil {
		fmt.Fprintf(out, "The answer could not be kept (%v), so it holds for this run only.\n", err)
	}
	return true
}

// prependSetting adds a line at the top of the user's settings file, where it is outside any table.
func prependSetting(configFile, line string) error {
	text, err := textfile.Read(configFile, tomldoc.MaxBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	text = line + "\n" + text
	var report tomldoc.Report
	report.Parse(configFile, text)
	if len(report.Findings()) > 0 {
		return errors.New(configFile + " sets that already")
	}
	if err := os.MkdirAll(filepath.Dir(configFile), 0o700); err != nil {
		return err
	}
	return replaceFile(configFile, text, 0o600)
}
