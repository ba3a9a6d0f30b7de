package php

import (
	"embed"
	"path"
	"slices"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

//go:embed hooks/*.sh
var hookFiles embed.FS

const phpunit = "phpunit"

var phpAnalysers = []string{"phpstan", "psalm", "phpcs", "php-cs-fixer", "parallel-lint", "phpmd", "pint"}

// Kit describes PHPUnit and Composer.
func (Ecosystem) Kit() runner.Kit {
	return runner.Kit{
		Name: "php",
		Runners: []runner.Runner{{
			Name: phpunit, Recognise: recognisePHPUnit, Programs: []string{"php", "phpunit"}, Extensions: []string{".php"},
			ReadLog: readPHPUnitLog, Narrow: narrowPHPUnit, RunRemaining: runRemainingFiles, Adopt: adoptPHPUnit,
		}},
		Manifests: []string{"composer.json"},
		Programs:  append([]string{"php", "phpunit", "composer"}, phpAnalysers...),
		Variables: []string{"PHPRC", "PHP_INI_SCAN_DIR"},
		Wrappers:  []string{"composer"},
		Classify: func(c runner.Call) (runner.Kind, bool) {
			return runner.KindLint, slices.Contains(phpAnalysers, c.Name())
		},
		WriteOut:    writeOutComposerScripts,
		Hooks:       hookFiles,
		Shims:       []string{"php", "phpunit"},
		Environment: composerPath,
		Obstacles: []string{
			"Composer detected issues in your platform", "PHPUnit requires the \"", "This version of PHPUnit requires PHP",
			"the installed PHPUnit is older than the project needs",
		},
		MissingDependency: missingPHPDependency,
		MissingForSkip:    missingPHPDependency,
	}
}

func isPHPUnit(program string) bool {
	return runner.OneOf(runner.ProgramName(program), "phpunit", "phpunit.phar", "simple-phpunit")
}

func recognisePHPUnit(program string, args []string) (int, bool) {
	if program == "php" {
		at := slices.IndexFunc(args, isPHPUnit)
		return at + 1, at >= 0
	}
	return 0, isPHPUnit(program)
}

// adoptPHPUnit keeps the flags that choose the configuration and the tests.
func adoptPHPUnit(c runner.Call) (runner.Adoption, bool) {
	switches := []string{"v", "verbose", "testdox", "colors", "coverage-text", "no-coverage"}
	valued := []string{"coverage-clover", "coverage-cobertura", "coverage-html", "coverage-php", "coverage-xml", "log-junit"}
	program := runner.Quote(c.Words[c.Program].Text)
	return runner.Adoption{Program: program, Arguments: runner.WithoutFlags(c.Words[c.Program+1:], switches, valued)}, !c.HasFlag("version", "filter")
}

// composerPath puts the project's own programs first, as Composer does for its scripts.
func composerPath(x *runner.Execution) string {
	if !runner.IsFile(x.Tree, path.Join(x.Dir, "composer.json")) {
		return ""
	}
	folder := readComposerFile(x.Tree, x.Dir).binDir()
	return `export PATH="$PWD"/` + runner.Quote(folder) + `:"$PATH"; `
}
