//go:build !linux

package proc

// Init must be the first call in main and in TestMain. Only Linux re-executes the program, so here it returns at once.
func Init() {}
