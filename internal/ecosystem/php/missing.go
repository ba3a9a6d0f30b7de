package php

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

var (
	unknownClass    = runner.Pattern(`(?:Class|Interface|Trait|Class or interface) ["']\\?([\w\\]+)["'] (?:not found|does not exist)`)
	unknownFunction = runner.Pattern(`Call to undefined function (?:[\w\\]+\\)?(\w+)\(`)
	neededExtension = runner.Pattern(`[Ee]xtension (\w+) (?:\S+ \S+ )?is required`)
)

// extensionPrefixes begin the names of an extension's functions and classes, where its own name does not.
var extensionPrefixes = map[string][]string{
	"mbstring": {"mb_"}, "bcmath": {"bc"}, "gd": {"image"}, "pgsql": {"pg_"}, "sockets": {"socket_"}, "zlib": {"gz"},
	"intl": {"numberformatter", "collator", "normalizer", "transliterator", "locale", "grapheme_", "idn_"},
}

// missingPHPDependency finds a package or an extension that composer.json requires, and whose class or function is unknown.
func missingPHPDependency(p runner.Place, output string) string {
	symbol := unknownSymbol(output)
	dir, ok := runner.Nearest(p.Tree, p.Dir, "composer.json")
	if symbol == "" || !ok {
		return ""
	}
	composer := readComposerFile(p.Tree, dir)
	if composer.ownsClass(symbol) {
		return ""
	}
	symbol = strings.ToLower(symbol)
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(composer.Require)), slices.Sorted(maps.Keys(composer.RequireDev))) {
		extension, isExtension := strings.CutPrefix(name, "ext-")
		if isExtension && (strings.HasPrefix(symbol, extension) || runner.HasAnyPrefix(symbol, extensionPrefixes[extension]...)) {
			return "the PHP extension " + extension + " is not installed"
		}
		if packageProvides(name, symbol) && !runner.Exists(p.Tree, path.Join(dir, composer.vendorDir(), name)) {
			return runner.NotInstalled(name)
		}
	}
	return ""
}

func unknownSymbol(output string) string {
	for _, m := range [][]string{unknownClass().FindStringSubmatch(output), unknownFunction().FindStringSubmatch(output), neededExtension().FindStringSubmatch(output)} {
		if m != nil {
			return m[1]
		}
	}
	return ""
}

func (f composerFile) ownsClass(class string) bool {
	for _, namespaces := range []map[string]any{f.Autoload.PSR4, f.Autoload.PSR0, f.AutoloadDev.PSR4, f.AutoloadDev.PSR0} {
		for namespace := range namespaces {
			if namespace != "" && strings.HasPrefix(class, namespace) {
				return true
			}
		}
	}
	return false
}

// packageProvides goes by custom: psr/log has Psr\Log\NullLogger, and nesbot/carbon has Carbon\Carbon.
func packageProvides(name, lowerClass string) bool {
	owner, project, isPackage := strings.Cut(strings.ReplaceAll(name, "-", ""), "/")
	first, rest, _ := strings.Cut(lowerClass, `\`)
	if !isPackage || owner == "phpunit" && project == "phpunit" {
		return false
	}
	return first == project || first == owner && strings.Contains(strings.ReplaceAll(rest, `\`, ""), project)
}
