package pack

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/tenon/tenon/internal/config/tomldoc"
	"github.com/tenon/tenon/internal/files/lookup"
	"github.com/tenon/tenon/internal/files/textfile"
)

// ApplicationFile is the usual name of an application's file.
const ApplicationFile = "application.toml"

type application struct {
	name string
	// file is as the user named it. dir is its folder and catalog the catalog's, or "": both absolute, with no links.
	file, dir, catalog string
	compatibleRelease  string
	roles              map[string]*tomldoc.Value
}

// readApplication reads an application's file, or the ApplicationFile in a folder. Mistakes in the file go to the report.
func readApplication(report *tomldoc.Report, file string) (*application, error) {
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		file = filepath.Join(file, ApplicationFile)
	}
	if info, err := os.Stat(file); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file; name an application's TOML file", file)
	}
	text, err := textfile.Read(file, tomldoc.MaxBytes)
	if err != nil {
		return nil, fmt.Errorf("%w; name an application's TOML file", err)
	}
	dir, err := lookup.RealPath(filepath.Dir(file))
	if err != nil {
		return nil, err
	}
	app := &application{file: file, dir: dir, roles: map[string]*tomldoc.Value{}}
	if root := report.Parse(file, text); root != nil {
		app.decode(report, root)
	}
	return app, nil
}

func (a *application) decode(report *tomldoc.Report, root *tomldoc.Value) {
	top := report.Fields(root)
	a.name = label(report, required(report, root, top, "name", `name = "my-agents"`))
	if roles := required(report, root, top, "roles", "a [roles] table"); report.Expect(roles, tomldoc.Table) {
		fields := report.Fields(roles)
		for _, role := range Roles() {
			a.roles[role] = required(report, roles, fields, role, fmt.Sprintf(`%s = "roles/%[1]s.toml", or the name of a built-in blueprint`, role))
			report.Expect(a.roles[role], tomldoc.String)
		}
		refuseUnknown(report, fields)
	}
	if catalog := top.Get("catalog"); report.Expect(catalog, tomldoc.Table) {
		fields := report.Fields(catalog)
		a.findCatalog(report, required(report, catalog, fields, "path", `path = "catalog"`))
		a.compatibleRelease = label(report, required(report, catalog, fields, "compatible_release", `compatible_release = "v1.0.0", a tag of the catalog's repository`))
		refuseUnknown(report, fields)
	}
	refuseUnknown(report, top)
}

func (a *application) findCatalog(report *tomldoc.Report, v *tomldoc.Value) {
	if !report.Expect(v, tomldoc.String) {
		return
	}
	if err := a.setCatalog(v.Text); err != nil {
		refuse(report, v, err)
	}
}

func (a *application) setCatalog(written string) (err error) {
	if err := checkSpelling(written); err != nil {
		return err
	}
	dir := filepath.FromSlash(tomldoc.Trim(written))
	var from string // the folder below which no link may lie
	if filepath.IsAbs(dir) {
		if dir, err = lookup.RealPath(dir); err != nil {
			return errMissing
		}
		from = dir
	} else {
		from = highestFolder(a.dir, dir)
		dir = filepath.Join(a.dir, dir)
	}
	info, err := statWithoutLinks(from, dir)
	if err == nil && !info.IsDir() {
		return errNoFolder
	}
	a.catalog = dir
	return err
}

// shown returns a source file's path in the form in which the user named the application's own.
func (a *application) shown(source string) string {
	rel, err := filepath.Rel(a.dir, source)
	if err != nil {
		return source
	}
	return filepath.Join(filepath.Dir(a.file), rel)
}

func required(report *tomldoc.Report, table *tomldoc.Value, fields *tomldoc.Fields, key, example string) *tomldoc.Value {
	v := fields.Get(key)
	if v == nil {
		report.Error(table.Place, "missing-key", key+" is missing", "add "+example)
	}
	return v
}

func label(report *tomldoc.Report, v *tomldoc.Value) string {
	text := report.Text(v)
	if v.Is(tomldoc.String) && (text == "" || len(text) > maxKeyBytes || strings.ContainsFunc(text, unicode.IsControl)) {
		report.Error(v.Place, "bad-value", fmt.Sprintf("%.80q cannot be a name", text), fmt.Sprintf("write one line of 1 to %d bytes", maxKeyBytes))
	}
	return text
}

func refuseUnknown(report *tomldoc.Report, fields *tomldoc.Fields) {
	for _, v := range fields.Unknown() {
		report.Error(v.Place, "unknown-key", "unknown key", tomldoc.Advice(v.Key, fields.Known()))
	}
}

// refuse records why the reference v cannot be followed.
func refuse(report *tomldoc.Report, v *tomldoc.Value, why error) {
	written := fmt.Sprintf("%.300q", v.Text)
	if !strings.ContainsFunc(v.Text, unicode.IsControl) {
		written = fmt.Sprintf(`"%.300s"`, v.Text) // a backslash stays single, as the user would search for it
	}
	report.Error(v.Place, "bad-reference", written+" "+why.Error(), "")
}
