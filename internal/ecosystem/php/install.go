package php

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/install"
	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// Footprint describes what PHPUnit leaves in a checkout.
func (Ecosystem) Footprint() install.Footprint {
	return install.Footprint{
		Programs: []string{"php", "phpunit", "composer", "pest", "phpstan", "psalm"},

		Caches:        []string{".phpunit.result.cache", ".phpunit.cache", ".php-cs-fixer.cache", ".phpcs-cache"},
		PathManifests: []string{"composer.json"},
		VersionFiles:  []string{".php-version"},
	}
}

// Projects finds each folder with a composer.json.
func (Ecosystem) Projects(tree install.Tree) (projects []install.Project) {
	for _, dir := range tree.DirsWith("composer.json") {
		var entries struct {
			Require      map[string]any
			RequireDev   any `json:"require-dev"`
			Repositories any
			Autoload     any
			AutoloadDev  any `json:"autoload-dev"`
		}
		_ = json.Unmarshal([]byte(tree.Read(dir, "composer.json")), &entries) // Composer reports one that does not parse
		vendor := path.Join(dir, "vendor")
		// A name without a slash is PHP's own, or an extension's.
		usesPackages := slices.ContainsFunc(slices.Collect(maps.Keys(entries.Require)), func(name string) bool { return strings.Contains(name, "/") })
		projects = append(projects, install.Project{
			Dir: dir, Tool: "Composer", Digest: tree.Digest([]string{path.Join(dir, lockFile)}, entries),
			Find: func(m install.Machine) (found install.Found) {
				if slices.Contains(m.Packages, vendor) {
					found.Folders = []string{vendor}
				}
				found.Needless = found.Folders == nil && !usesPackages
				return found
			},
			// Without a vendor folder, the tests may still run on the system's PHPUnit.
			Lacks: func(found install.Found, r runner.Result) bool { return found.Folders == nil && r.RanNothing() },
			Recipe: func(m install.Machine, t install.Target) (install.Recipe, error) {
				if m.User.Find("composer") == "" {
					return install.Recipe{}, errors.New("composer is not installed")
				}
				recipe := install.Recipe{Script: "composer install --no-interaction --no-progress", Replaces: true}
				if !usesPackages && m.User.Find("phpunit") != "" && !install.Has(os.DirFS(m.Checkout), vendor, "bin") {
					// The machine's PHPUnit needs no more than the project's own classes.
					recipe.Script += " || composer dump-autoload --dev --no-interaction"
				}
				if !t.Tainted {
					recipe.Seeds = t.Found.Folders
				}
				return recipe, nil
			},
		})
	}
	return projects
}

// Enter changes nothing: Composer's loader finds the project from its own place.
func (Ecosystem) Enter(install.Copy, *install.Env) {}
