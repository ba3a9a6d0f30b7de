package php

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"path"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// composerFile is a composer.json.
type composerFile struct {
	Require     map[string]string
	RequireDev  map[string]string `json:"require-dev"`
	Autoload    composerAutoload
	AutoloadDev composerAutoload `json:"autoload-dev"`
	Scripts     map[string]composerScript
	Config      struct {
		BinDir    string `json:"bin-dir"`
		VendorDir string `json:"vendor-dir"`
	}
}

type composerAutoload struct {
	PSR4 map[string]any `json:"psr-4"`
	PSR0 map[string]any `json:"psr-0"`
}

// composerScript is one command or a list of them.
type composerScript []string

func (s *composerScript) UnmarshalJSON(data []byte) error {
	var one string
	if json.Unmarshal(data, &one) == nil {
		*s = []string{one}
		return nil
	}
	return json.Unmarshal(data, (*[]string)(s))
}

func readComposerFile(tree fs.FS, dir string) composerFile {
	var file composerFile
	_ = json.Unmarshal([]byte(runner.ReadText(tree, path.Join(dir, "composer.json"))), &file) // what cannot be read declares nothing
	return file
}

func (f composerFile) vendorDir() string { return cmp.Or(f.Config.VendorDir, "vendor") }

func (f composerFile) binDir() string { return cmp.Or(f.Config.BinDir, f.vendorDir()+"/bin") }

// maxScriptCalls bounds how many scripts one script may call, since they can call each other.
const maxScriptCalls = 50

// scriptSteps gives the shell commands of a script and of those that it calls.
func (f composerFile) scriptSteps(name string) []string {
	var steps []string
	calls := 0
	var add func(name, args string)
	add = func(name, args string) {
		calls++
		for _, step := range f.Scripts[name] {
			step = strings.TrimSpace(step + " " + args)
			first, rest, _ := strings.Cut(step, " ")
			called, isReference := strings.CutPrefix(first, "@")
			switch {
			case first == "@putenv":
				steps = append(steps, "export "+runner.Quote(rest))
			case isReference && f.Scripts[called] != nil && calls < maxScriptCalls:
				add(called, rest)
			case step != "" && !strings.Contains(first, "::"): // the other is a PHP callback
				steps = append(steps, strings.TrimPrefix(step, "@"))
			}
		}
	}
	add(name, "")
	return steps
}

// writeOutComposerScripts replaces "composer test" and "composer run test" with what the script runs.
func writeOutComposerScripts(tree fs.FS, dir, command string) string {
	var edits []runner.Edit
	for _, c := range runner.ReadCalls(command) {
		if c.Name() == "cd" {
			break
		}
		args := c.Arguments()
		if len(args) > 0 && runner.OneOf(args[0], "run", "run-script") {
			args = args[1:]
		}
		if c.Name() != "composer" || len(args) == 0 || len(args) > 1 && args[1] != "--" {
			continue
		}
		steps := readComposerFile(tree, dir).scriptSteps(args[0])
		if len(steps) == 0 {
			continue
		}
		for i, step := range steps {
			if strings.HasPrefix(step, "export ") {
				continue
			}
			steps[i] = strings.TrimSpace(step + " " + runner.QuoteAll(args[min(2, len(args)):]))
		}
		edits = append(edits, runner.Edit{Start: c.Words[0].Start, End: c.End(), Text: strings.Join(steps, " && ")})
	}
	return runner.ApplyEdits(command, edits)
}
