package ruby

import "github.com/tenon/tenon/internal/proof/source"

// Conventions describes the files of Ruby projects.
func (Ecosystem) Conventions() source.Conventions {
	return source.Conventions{
		Languages:    []*source.Language{{Extensions: ".rb", TestNames: "*_spec.rb *_test.rb test_*.rb", TestsInFolders: "test* *[sS]pec.*"}},
		TestFolders:  []source.TestFolder{{Named: "spec specs", Holding: "*.rb"}},
		Dependencies: "Gemfile *.gemspec",
		Harness:      "Rakefile .rspec .rubocop.yml spec_helper.rb rails_helper.rb test_helper.rb",
	}
}
