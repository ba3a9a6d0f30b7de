// Package php holds what tenon knows of PHP.
package php

// Ecosystem is this package's entry in the table of ecosystems.
type Ecosystem struct{}
