package ruby

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

var (
	unloadableFeature = runner.Pattern(`cannot load such file -- ([\w/.-]+)`)
	unresolvedBundle  = runner.Pattern(`Could not find gem '[^']+'|Could not find [\w., -]+ in (?:any of the sources|locally installed gems)|` +
		`Could not find '[\w-]+' \([^)]*\)|Your Ruby version is \S+, but your Gemfile specified \S+|The git source \S+ is not yet checked out|` +
		`Bundler could not find compatible versions for gem "[\w-]+"`)
	declaredGem = runner.Pattern(`(?m)(?:\bgem|_dependency)[ (]+(?:["']|%q<)([\w.-]+)|^    ([\w.-]+) \(`)
)

// missingGem finds a bundle that cannot be resolved, or a declared gem whose file cannot be loaded.
func missingGem(p runner.Place, output string) string {
	if complaint := unresolvedBundle().FindString(output); complaint != "" {
		return "the bundle is not installed: " + complaint
	}
	m := unloadableFeature().FindStringSubmatch(output)
	if m == nil || isOwnFeature(p, m[1]) {
		return ""
	}
	for _, gem := range declaredGems(p) {
		if gemProvides(gem, m[1]) {
			return runner.NotInstalled(gem)
		}
	}
	return ""
}

// isOwnFeature reports whether a feature would lie among the project's own files, as one that the old code lacks does.
func isOwnFeature(p runner.Place, feature string) bool {
	own := "lib/" + path.Dir(feature)
	if !strings.Contains(feature, "/") {
		own = "lib/" + feature + ".rb"
	}
	_, found := runner.NearestDir(p.Tree, p.Dir, own)
	return found
}

func declaredGems(p runner.Place) []string {
	var gems []string
	for _, dir := range runner.Upwards(p.Dir) {
		manifests, _ := fs.Glob(p.Tree, path.Join(dir, "*.gemspec"))
		for _, file := range append(manifests, path.Join(dir, "Gemfile"), path.Join(dir, lockFile)) {
			for _, m := range declaredGem().FindAllStringSubmatch(runner.ReadText(p.Tree, file), -1) {
				gems = append(gems, m[1]+m[2])
			}
		}
	}
	return gems
}

// unusualFeatures are the files of well-known gems that are not named after them.
var unusualFeatures = map[string]string{
	"test-unit-ruby-core": "core_assertions", "railties": "rails", "rubyzip": "zip", "actionpack": "action_controller",
	"coveralls_reborn": "coveralls", "rails": "active_support",
}

// gemProvides goes by custom: the gem rack-test has rack/test, activesupport has active_support/all, and ruby-vips has vips.
func gemProvides(gem, feature string) bool {
	names := []string{squash(gem), squash(strings.TrimPrefix(gem, "ruby-")), squash(strings.TrimSuffix(gem, "-ruby"))}
	if other, ok := unusualFeatures[gem]; ok {
		names = append(names, squash(other))
	}
	return slices.ContainsFunc(runner.Upwards(feature), func(start string) bool { return slices.Contains(names, squash(start)) })
}
