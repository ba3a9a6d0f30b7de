package winexec

import (
	"os"
	"path/filepath"
	"strings"
)

// largestStub is more than the placeholder that Claude Code's package ships, and far less than the program.
const largestStub = 4 << 10

// Repair mends what npm leaves when a locked file interrupts an update: shims under their temporary
// names, and a program that is set aside or still a stub. It only renames and links, and reports whether it did.
func Repair(folders []string, command string) (repaired bool) {
	for _, folder := range folders {
		if !filepath.IsAbs(folder) {
			continue
		}
		for _, name := range []string{command, command + ".cmd", command + ".ps1"} {
			if restore(filepath.Join(folder, name), "."+name+"-") {
				repaired = true
			}
		}
		if command == "claude" {
			if repairClaude(filepath.Join(folder, "node_modules", "@anthropic-ai")) {
				repaired = true
			}
		}
	}
	return repaired
}

// restore gives a missing file's name to the last one beside it that has the prefix.
func restore(path, prefix string) bool {
	if sizeOf(path) >= 0 {
		return false
	}
	entries, _ := os.ReadDir(filepath.Dir(path))
	for i := len(entries) - 1; i >= 0; i-- {
		if strings.HasPrefix(entries[i].Name(), prefix) && entries[i].Type().IsRegular() {
			return os.Rename(filepath.Join(filepath.Dir(path), entries[i].Name()), path) == nil
		}
	}
	return false
}

func repairClaude(scope string) bool {
	const name, setAside = "claude.exe", "claude.exe.old."
	program := filepath.Join(scope, "claude-code", "bin", name)
	repaired := restore(program, setAside)
	if sizeOf(program) > largestStub {
		return repaired
	}
	for _, under := range []string{scope, filepath.Join(scope, "claude-code", "node_modules", "@anthropic-ai")} {
		for _, platform := range []string{"claude-code-win32-x64", "claude-code-win32-arm64"} {
			whole := filepath.Join(under, platform, name)
			restore(whole, setAside)
			if sizeOf(whole) > largestStub && os.Link(whole, program+".new") == nil {
				return os.Rename(program+".new", program) == nil
			}
		}
	}
	return repaired
}
