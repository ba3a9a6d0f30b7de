//go:build !linux && !darwin

package deps

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// symlink makes a link. Where Windows refuses that, it copies a file or makes a junction to a folder, which every user
// may.
func symlink(target, file string) error {
	err := os.Symlink(target, file)
	if err == nil || runtime.GOOS != "windows" {
		return err
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(file), target)
	}
	if info, statErr := os.Stat(target); statErr == nil && !info.IsDir() {
		return CopyFile(target, file, info.Mode().Perm())
	}
	junction := exec.Command("powershell", "-NoProfile", "-NonInteractive", "-Command",
		"New-Item -ItemType Junction -Path $env:TENON_LINK -Value $env:TENON_TARGET")
	junction.Env = append(os.Environ(), "TENON_LINK="+file, "TENON_TARGET="+target)
	if junction.Run() != nil {
		return err
	}
	return nil
}

func cloneFile(_, _ string) bool { return false }
