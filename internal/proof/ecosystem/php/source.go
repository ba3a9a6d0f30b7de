package php

import "github.com/tenon/tenon/internal/proof/source"

// Conventions describes the files of PHP projects.
func (Ecosystem) Conventions() source.Conventions {
	return source.Conventions{
		Languages:    []*source.Language{{Extensions: ".php", TestNames: "*Test.php"}},
		Dependencies: "composer.json",
		Harness:      "phpunit.xml phpunit.xml.dist",
	}
}
