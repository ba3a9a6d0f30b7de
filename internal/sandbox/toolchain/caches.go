package toolchain

import (
	"os"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/files/paths"
)

// Cache is where some programs keep what they download and build.
type Cache struct {
	// Programs is space-separated. The paths are made if one of them is installed.
	Programs string
	Paths    []string
}

// Caches returns the caches that exist, after making those of the programs that are installed.
// None of them is a tool's whole home, which would hold its settings and programs too.
func (u User) Caches(toolchains []Toolchain) []string {
	var homes []string
	for _, t := range toolchains {
		if t.Home != nil {
			homes = append(homes, t.Home(u))
		}
	}
	caches := gather(u, toolchains, func(t Toolchain) func(User) []Cache { return t.Caches })
	// NuGet belongs to no ecosystem that tenon knows, but a check may still name dotnet.
	caches = append(caches, Cache{"dotnet", []string{u.Pick(u.Getenv("NUGET_PACKAGES"), u.Home(".nuget/packages"))}})
	var found []string
	for _, c := range caches {
		dirs := slices.DeleteFunc(c.Paths, func(path string) bool { return !u.isDedicated(path, homes...) })
		if slices.ContainsFunc(dirs, isMissing) && u.HasAny(c.Programs) {
			for _, path := range dirs {
				_ = os.MkdirAll(path, 0o755) // under a read-only home, the tool could not make it either
			}
		}
		found = append(found, slices.DeleteFunc(dirs, isMissing)...)
	}
	return found
}

// HasAny reports whether one of the space-separated programs is installed.
func (u User) HasAny(programs string) bool {
	return slices.ContainsFunc(strings.Fields(programs), func(program string) bool { return u.Find(program) != "" })
}

// isDedicated reports whether a folder that a variable names serves one purpose only. One that contains the user's
// home or a tool's, or that is on PATH, has other uses, and must not be hidden or made writable.
func (u User) isDedicated(path string, homes ...string) bool {
	if path == "" || slices.Contains(u.Path(), path) {
		return false
	}
	shared := slices.Concat(homes, []string{u.Home(""), u.Config(""), "/tmp", "/usr"})
	return !slices.ContainsFunc(shared, func(other string) bool { return paths.Within(path, other) })
}

// Pick returns the first of the paths that is absolute.
func (u User) Pick(dirs ...string) string {
	for _, path := range dirs {
		if absolute := u.Absolute(path); absolute != "" {
			return absolute
		}
	}
	return ""
}

func isMissing(path string) bool {
	_, err := os.Stat(path)
	return err != nil
}
