package cmake

import "github.com/tenon/tenon/internal/proof/source"

// Conventions describes the files of C and C++ projects.
func (Ecosystem) Conventions() source.Conventions {
	return source.Conventions{
		Languages: []*source.Language{{Extensions: ".c .cc .cpp", TestNames: "*_test.c *_test.cc *_test.cpp *_unittest.cc", TestsInFolders: "test* *[sS]pec.*"}},
	}
}
