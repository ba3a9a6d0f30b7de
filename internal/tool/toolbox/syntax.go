package toolbox

import (
	"context"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"go/parser"
	goscanner "go/scanner"
	"go/token"
	"io"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/jsonc"
	"go.yaml.in/yaml/v4"
	shell "mvdan.cc/sh/v3/syntax"
)

// maxParsedSize keeps the check of an edit quick.
const maxParsedSize = 1 << 20

// jsonWithComments matches the files whose readers allow comments and trailing commas.
const jsonWithComments = "**/{*.jsonc,{ts,js}config*.json,.{vscode,devcontainer,zed}/**,.*.json,appsettings*.json," +
	"{devcontainer,deno,biome,turbo,nx,rush,tslint,typedoc,api-extractor,renovate,wrangler,pyrightconfig,launchSettings,cspell,language-configuration}.json}"

// errNotParsed says that a parser could not tell whether a text is right.
var errNotParsed = errors.New("the text was not parsed")

func (w workspace) BrokenSyntax(ctx context.Context, name, before, after string) string {
	parse, isData := w.parserFor(ctx, name, before)
	becameTemplate := isData && templateMarks(after) > templateMarks(before)
	if parse == nil || becameTemplate || before == after || max(len(before), len(after)) > maxParsedSize {
		return ""
	}
	problem := parse(after)
	if problem == nil || errors.Is(problem, errNotParsed) || parse(before) != nil {
		return ""
	}
	return problem.Error()
}

// parserFor returns nil for a file whose language has no parser here.
func (w workspace) parserFor(ctx context.Context, name, before string) (parse func(text string) error, isData bool) {
	switch extension := strings.ToLower(path.Ext(name)); extension {
	case ".go":
		return parseGo, false
	case ".py", ".pyi":
		return func(text string) error { return w.parseWith(ctx, python, extension, text) }, false
	case ".js", ".mjs", ".cjs":
		return func(text string) error { return w.parseJavaScript(ctx, extension, text) }, false
	case ".rb":
		return func(text string) error { return w.parseWith(ctx, ruby, extension, text) }, false
	case ".php":
		return func(text string) error { return w.parseWith(ctx, php, extension, text) }, false
	case ".sh", ".bash":
		return parseShell, false
	case ".json", ".jsonc", ".ipynb":
		if doublestar.MatchUnvalidated(jsonWithComments, name) || !json.Valid([]byte(before)) {
			return func(text string) error { return parseJSON(string(jsonc.ToJSON([]byte(text)))) }, true
		}
		return parseJSON, true
	case ".toml":
		return parseTOML, true
	case ".yaml", ".yml":
		return parseYAML, true
	case ".xml", ".svg", ".csproj":
		return parseXML, true
	}
	return nil, false
}

// templateMarks counts the openings of Go's, Jinja's and ERB's tags. The expressions of GitHub's workflows are plain YAML.
func templateMarks(text string) int {
	return strings.Count(text, "{{") - strings.Count(text, "${{") + strings.Count(text, "{%") + strings.Count(text, "<%")
}

func parseGo(text string) error {
	_, err := parser.ParseFile(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	if list, ok := errors.AsType[goscanner.ErrorList](err); ok {
		return fmt.Errorf("line %d: %s", list[0].Pos.Line, list[0].Msg)
	}
	return err
}

func parseShell(text string) error {
	_, err := shell.NewParser().Parse(strings.NewReader(text), "")
	if bad, ok := errors.AsType[shell.ParseError](err); ok {
		return fmt.Errorf("line %d: %s", bad.Pos.Line(), bad.Text)
	}
	if err != nil {
		return errNotParsed // it has another shell's syntax
	}
	return nil
}

func parseJSON(text string) error {
	err := json.Unmarshal([]byte(text), new(json.RawMessage))
	if bad, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d: %w", 1+strings.Count(text[:max(bad.Offset-1, 0)], "\n"), err)
	}
	return err
}

func parseTOML(text string) error {
	err := toml.Unmarshal([]byte(text), new(map[string]any))
	if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := bad.Position()
		return fmt.Errorf("line %d: %w", line, err)
	}
	return err
}

// parseYAML reads nodes and not values, so that a program's own tags pass.
func parseYAML(text string) error {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	return untilEOF(func() error { return decoder.Decode(new(yaml.Node)) })
}

func parseXML(text string) error {
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.Entity = xml.HTMLEntity
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	return untilEOF(func() error {
		_, err := decoder.Token()
		return err
	})
}

func untilEOF(step func() error) error {
	for {
		err := step()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}
