package cmake

import (
	"path"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

var (
	unfoundPackage = runner.Pattern(`Could NOT find (\w+)|Could not find a (?:package )?configuration file (?:provided by|for package) "([^"]+)"`)
	failedDownload = runner.Pattern(`Failed to clone repository: '[^']*'|Each download failed`)
	unfitToolchain = runner.Pattern(`No CMAKE_\w+_COMPILER could be found|CMake \S+ or higher is required|` +
		`unable to find a build program corresponding to "[^"]+"|Could not find toolchain file|A required package was not found`)
	emptyFolder = runner.Pattern(`The source directory (\S+) does not contain a CMakeLists.txt|add_subdirectory given source "([^"]+)" which is not an existing`)
)

// missingForCMake finds what outside the tree kept CMake from configuring. It reads only errors, since CMake
// uses the same words for an optional package.
func missingForCMake(p runner.Place, output string) string {
	for _, report := range strings.Split(output, "CMake Error")[1:] {
		report, _, _ = strings.Cut(report, "\n-- ")
		report, _, _ = strings.Cut(report, "CMake Warning")
		report = strings.Join(strings.Fields(report), " ")
		if m := unfoundPackage().FindStringSubmatch(report); m != nil {
			return runner.NotInstalled(m[1] + m[2])
		}
		if phrase := failedDownload().FindString(report); phrase != "" {
			return "a dependency cannot be downloaded: " + phrase
		}
		if phrase := unfitToolchain().FindString(report); phrase != "" {
			return phrase
		}
		if m := emptyFolder().FindStringSubmatch(report); m != nil && isSubmodule(p, m[1]+m[2]) {
			return "the submodule " + m[1] + m[2] + " is not checked out"
		}
	}
	return ""
}

func isSubmodule(p runner.Place, folder string) bool {
	return strings.Contains(runner.ReadText(p.Tree, ".gitmodules")+"\n", "path = "+path.Clean(folder)+"\n")
}
