package javascript

import (
	"slices"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

func isAbsentJSDependency(p runner.Place, name string) bool {
	if _, installed := runner.NearestDir(p.Tree, p.Dir, "node_modules/"+name); installed {
		return false
	}
	return slices.ContainsFunc(runner.Upwards(p.Dir), func(dir string) bool { return readPackage(p.Tree, dir).dependsOn(name) })
}

var (
	missingImport = runner.Pattern(`(?:Cannot find (?:module|package|dependency)|Failed to (?:resolve import|load url)) ['"]?((?:@[\w.-]+/)?\w[\w.-]*)`)
	missingPreset = runner.Pattern(`Preset \S+ not found|Test environment \S+ cannot be found|Cannot find type definition file for`)
)

func missingJSDependency(p runner.Place, output string) string {
	if m := missingImport().FindStringSubmatch(output); m != nil && isAbsentJSDependency(p, m[1]) {
		return runner.NotInstalled(m[1])
	}
	if _, installed := runner.NearestDir(p.Tree, p.Dir, "node_modules"); !installed && missingPreset().MatchString(output) {
		return "the packages in package.json are not installed"
	}
	return ""
}
