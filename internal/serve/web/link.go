package web

import (
	"fmt"
	"io/fs"
	"regexp"
	"strings"
)

// linker joins modules into one script, as a file that stands alone cannot import. Each keeps a scope of its own.
// It knows only the forms that the page uses, and refuses any other.
type linker struct {
	files            fs.FS
	imports, exports *regexp.Regexp
	// linked is false for a module whose imports are still being added.
	linked map[string]bool
	script strings.Builder
}

func link(files fs.FS, entry string) (string, error) {
	l := &linker{
		files: files, linked: map[string]bool{},
		imports: regexp.MustCompile(`^import (\{[\w, ]+\}) from "\./([\w.-]+)";\n$`),
		exports: regexp.MustCompile(`^export (?:async function|function|class|const) (\w+)`),
	}
	l.script.WriteString("const modules = {};\n")
	err := l.add(entry)
	return l.script.String(), err
}

func (l *linker) add(name string) error {
	done, begun := l.linked[name]
	if done {
		return nil
	}
	if begun {
		return fmt.Errorf("%s imports itself, through other modules", name)
	}
	l.linked[name] = false
	source, err := readInline(l.files, name)
	if err != nil {
		return err
	}
	var body strings.Builder
	var exported []string
	for line := range strings.Lines(source) {
		if found := l.imports.FindStringSubmatch(line); found != nil && !strings.Contains(found[1], " as ") {
			if err := l.add(found[2]); err != nil {
				return err
			}
			line = fmt.Sprintf("const %s = modules[%q];\n", found[1], found[2])
		} else if found := l.exports.FindStringSubmatch(line); found != nil {
			exported = append(exported, found[1])
			line = strings.TrimPrefix(line, "export ")
		} else if strings.HasPrefix(line, "import ") || strings.HasPrefix(line, "export ") {
			return fmt.Errorf("%s cannot be linked, because of %q", name, line)
		}
		body.WriteString(line)
	}
	l.linked[name] = true
	fmt.Fprintf(&l.script, "modules[%q] = (() => {\n%sreturn { %s };\n})();\n", name, &body, strings.Join(exported, ", "))
	return nil
}

// readInline reads a file that is to go inside a script or style element. It turns CRLF into LF,
// as a browser does before it checks the element's hash.
func readInline(files fs.FS, name string) (string, error) {
	content, err := fs.ReadFile(files, "static/"+name)
	text := strings.ReplaceAll(string(content), "\r\n", "\n")
	for _, breaker := range []string{"</script", "</style", "<!--"} {
		if strings.Contains(strings.ToLower(text), breaker) {
			return "", fmt.Errorf("%s holds %s, which would break out of its element", name, breaker)
		}
	}
	return text, err
}
