// Package layout has only tests. They hold the shape of the source: which folder may import which, and how statements are laid out.
package layout
