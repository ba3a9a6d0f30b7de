package workspace

import (
	"context"
	"crypto"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// gitConfig is the part of git's configuration that bears on snapshots.
type gitConfig struct {
	sawRepository bool
	format        crypto.Hash
	excludesFile  string
	foldCase      bool
	// noFileMode and noSymlinks are set where a checkout does not show those modes.
	noFileMode, noSymlinks bool
	sparse                 bool
}

func isTrue(value string, hasValue bool) bool {
	return !hasValue || slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(value))
}

func readConfig(ctx context.Context, dir string) (gitConfig, error) {
	fields, err := userGit(dir).List(ctx, "config", "--list", "--show-scope", "-z")
	config := gitConfig{format: crypto.SHA1}
	// Each setting is its scope, and then its key and value on two lines.
	for ; len(fields) >= 2; fields = fields[2:] {
		local := fields[0] == "local"
		config.sawRepository = config.sawRepository || local
		switch key, value, hasValue := strings.Cut(fields[1], "\n"); {
		case key == "core.excludesfile":
			config.excludesFile = value
		case key == "core.ignorecase":
			config.foldCase = isTrue(value, hasValue)
		case key == "core.filemode":
			config.noFileMode = !isTrue(value, hasValue)
		case key == "core.symlinks":
			config.noSymlinks = !isTrue(value, hasValue)
		case key == "core.sparsecheckout":
			config.sparse = isTrue(value, hasValue)
		case key == "extensions.objectformat" && local && value == "sha256":
			config.format = crypto.SHA256
		}
	}
	return config, err
}

// excludesPath returns the user's global ignore file, which need not exist.
func (c gitConfig) excludesPath(top string) string {
	home, _ := os.UserHomeDir()
	switch xdg := os.Getenv("XDG_CONFIG_HOME"); {
	case strings.HasPrefix(c.excludesFile, "~/"):
		return filepath.Join(home, c.excludesFile[2:])
	case c.excludesFile != "":
		return pointedTo(top, c.excludesFile)
	case xdg != "":
		return filepath.Join(xdg, "git", "ignore")
	}
	return filepath.Join(home, ".config", "git", "ignore")
}
