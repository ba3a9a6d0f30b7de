package runner

import (
	"cmp"
	"encoding/xml"
	"io"
	"io/fs"
	"slices"
	"strings"

	"golang.org/x/text/encoding/charmap"

	"github.com/tenon/tenon/internal/files/stamp"
)

// junitCase is a testcase element as far as it has been read.
type junitCase struct {
	name, class, file string
	line              int
	status            Status
	output            string
}

// junitReader reads JUnit XML a token at a time, since reports carry all that the tests printed.
type junitReader struct {
	*Results
	namer *Namer
	// dir is the folder of the report, and fallback the unit of tests whose file is not known.
	dir, fallback string
	suites        []junitCase
	current       *junitCase
	inMessage     bool
	files         map[string]string
}

// ReadJUnit reads as many reports as follow one another. Any other XML is left alone.
func (r *Results) ReadJUnit(in io.Reader, dir, fallback string) {
	j := &junitReader{Results: r, namer: r.Namer(), dir: dir, fallback: fallback, files: map[string]string{}}
	decoder := NewXMLDecoder(in)
	isReport := false
	for {
		token, err := decoder.Token()
		if err != nil {
			if len(j.suites) > 0 {
				r.AddBroken(Breakage{Unit: fallback, Output: "a JUnit report cannot be read to its end: " + err.Error()})
			}
			return
		}
		switch token := token.(type) {
		case xml.StartElement:
			isReport = isReport || OneOf(token.Name.Local, "testsuites", "testsuite")
			if !isReport {
				return
			}
			r.ByTest = true
			j.open(token)
		case xml.CharData:
			if j.inMessage && len(j.current.output) < MaxMessage {
				j.current.output += string(token[:min(len(token), MaxMessage)])
			}
		case xml.EndElement:
			j.close(token.Name.Local)
		}
	}
}

// NewXMLDecoder returns a decoder that is lenient, and that reads the one-byte encodings which Java tools declare.
func NewXMLDecoder(in io.Reader) *xml.Decoder {
	decoder := xml.NewDecoder(withoutControls{in})
	decoder.Strict = false
	decoder.CharsetReader = func(label string, in io.Reader) (io.Reader, error) {
		if HasAnyPrefix(strings.ToLower(label), "iso-8859", "windows-125", "latin") {
			return charmap.Windows1252.NewDecoder().Reader(in), nil
		}
		return in, nil
	}
	return decoder
}

func (j *junitReader) open(element xml.StartElement) {
	attr := func(name string) string {
		if at := slices.IndexFunc(element.Attr, func(a xml.Attr) bool { return a.Name.Local == name }); at >= 0 {
			return element.Attr[at].Value
		}
		return ""
	}
	described := junitCase{name: attr("name"), class: attr("classname"), file: attr("file"), line: Number(attr("line")), status: Passed}
	switch name := element.Name.Local; {
	case name == "testsuite":
		j.suites = append(j.suites, described)
	case name == "testcase":
		if OneOf(attr("status"), "notrun", "skipped", "disabled") {
			described.status = Skipped
		}
		j.current = &described
		j.inMessage = false
	case j.current == nil:
		// The remaining elements mean something only inside a test case.
	case name == "failure" || name == "error":
		j.current.status = Failed
		j.current.output = attr("message") + "\n"
		j.inMessage = true
	case name == "skipped" && j.current.status != Failed:
		j.current.status = Skipped
		j.current.output = attr("message")
	}
}

func (j *junitReader) close(name string) {
	j.inMessage = false
	switch {
	case name == "testsuite" && len(j.suites) > 0:
		j.suites = j.suites[:len(j.suites)-1]
	case name == "testcase" && j.current != nil:
		j.addCase(*j.current)
		j.current = nil
	}
}

func (j *junitReader) addCase(c junitCase) {
	if last := len(j.suites) - 1; last >= 0 {
		c.class = cmp.Or(c.class, j.suites[last].name)
		c.file = cmp.Or(c.file, j.suites[last].file)
	}
	file := j.Existing(j.Dir, cmp.Or(c.file, c.class))
	if source := j.sourceOf(c.class); source != "" {
		file = source
		c.class = c.class[strings.LastIndexByte(c.class, '.')+1:]
	}
	unit := cmp.Or(file, j.fallback)
	name := c.name
	if c.class != "" && c.class != file && !strings.HasPrefix(name, c.class) {
		name = c.class + "." + name
	}
	output := FirstPart(j.table.withoutFrameworkFrames(c.output), MaxMessage)
	if c.status == Failed && (c.name == "" || strings.HasPrefix(output, "collection failure")) {
		j.AddBroken(Breakage{Unit: unit, Output: output})
		return
	}
	j.Add(Test{Unit: unit, Name: j.namer.Name(unit, name), File: file, Line: c.line, Status: c.status, Output: output})
}

// sourceOf finds a class's source in the module that the report lies in.
func (j *junitReader) sourceOf(class string) string {
	file, known := j.files[class]
	if known {
		return file
	}
	for _, kit := range j.table {
		if file == "" && kit.ClassSource != nil {
			file = kit.ClassSource(j.Tree, j.dir, class)
		}
	}
	j.files[class] = file
	return file
}

func (t Table) withoutFrameworkFrames(trace string) string {
	var kept strings.Builder
	for line := range strings.Lines(trace) {
		if !t.any(func(kit Kit) bool { return HasAnyPrefix(strings.TrimSpace(line), kit.FrameworkFrames...) }) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// withoutControls blanks the control characters that XML forbids and careless writers copy from a test's output.
type withoutControls struct{ io.Reader }

func (w withoutControls) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	for i, b := range p[:n] {
		if b < ' ' && b != '\n' && b != '\t' && b != '\r' {
			p[i] = ' '
		}
	}
	return n, err
}

// xmlFiles lists the files that could be reports. Comparing two listings shows which a run wrote.
func xmlFiles(tree fs.FS) map[string]stamp.Stamp {
	files := map[string]stamp.Stamp{}
	_ = fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fs.SkipDir
		case entry.IsDir() && OneOf(entry.Name(), ".git", "node_modules", "site-packages", ".gradle", "classes", "test-classes", "resources", "testdata", "fixtures"):
			return fs.SkipDir
		case entry.Type().IsRegular() && strings.HasSuffix(name, ".xml"):
			if info, err := entry.Info(); err == nil {
				// An old report whose mode or owner a command has changed must not pass for a new one.
				files[name] = stamp.ByModTime(info)
			}
		}
		return nil
	})
	return files
}
