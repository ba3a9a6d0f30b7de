// Package cmake holds what tenon knows of C and C++ projects that CMake or Meson builds.
package cmake

// Ecosystem is this package's entry in the table of ecosystems.
type Ecosystem struct{}
