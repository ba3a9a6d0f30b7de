package proc

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// maxArgument stays under the 128 KiB that Linux allows a single argument.
const maxArgument = 100 << 10

// scriptArgs returns the arguments that make a shell run script. A script too
// long for one argument travels in several, which the shell joins again.
func scriptArgs(shell, script string) ([]string, error) {
	if strings.ContainsRune(script, 0) {
		return nil, errors.New("the command holds a NUL byte, which no shell accepts")
	}
	name := filepath.Base(shell)
	if len(script) <= maxArgument {
		return []string{"-c", "--", script, name}, nil
	}
	var parts []string
	var joined strings.Builder
	for script != "" {
		n := min(len(script), maxArgument)
		parts = append(parts, script[:n])
		script = script[n:]
		fmt.Fprintf(&joined, "${%d}", len(parts))
	}
	return append([]string{"-c", `eval "set --; ` + joined.String() + `"`, name}, parts...), nil
}

// startDir returns the absolute path of a command's folder. It checks that the folder exists, because a failed start
// cannot tell a missing folder from a missing shell.
func startDir(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		_, err = os.Stat(dir)
	}
	if err != nil {
		return "", fmt.Errorf("find the command's folder: %w", err)
	}
	return dir, nil
}
