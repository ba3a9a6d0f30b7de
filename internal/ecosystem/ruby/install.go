package ruby

import "github.com/tenon/tenon/internal/ecosystem/install"

// Footprint describes what Bundler and the runners leave in a checkout.
func (Ecosystem) Footprint() install.Footprint {
	return install.Footprint{
		Programs: []string{"ruby", "rspec", "minitest", "rake", "bundle"},

		Packages:            []string{".bundle"},
		Output:              []string{"*.gem"},
		Caches:              []string{".yardoc", ".rspec_status"},
		PathManifests:       []string{"Gemfile"},
		ToolPathVariables:   []string{"BUNDLE_GEMFILE"},
		SearchPathVariables: []string{"RUBYLIB"},
		VersionFiles:        []string{".ruby-version", ".ruby-gemset"},
	}
}

// Projects finds none: Bundler picks each tree's gems from those that are installed.
func (Ecosystem) Projects(install.Tree) []install.Project { return nil }

// Enter changes nothing.
func (Ecosystem) Enter(install.Copy, *install.Env) {}
