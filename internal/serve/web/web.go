// Package web is the page: static files that a server sends, or one file that holds a run.
//
// The page is plain ES modules, with no build step. tsconfig.json checks their JSDoc types.
package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"
)

// Prefix is where the page's files are, beside the page itself at the root.
const Prefix = "/static/"

// basePolicy is the start of a Content-Security-Policy, which forbids all that the rest does not allow. With
// no trusted types, the browser refuses any text as markup.
const basePolicy = "default-src 'none'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

//go:embed static
var files embed.FS

// Serve answers for the root and for the files under Prefix.
func Serve(w http.ResponseWriter, r *http.Request) {
	name := strings.TrimPrefix(r.URL.Path, "/")
	if name == "" {
		name = "static/index.html"
	}
	content, err := files.ReadFile(name)
	if err != nil || r.URL.Path == Prefix+"index.html" {
		http.NotFound(w, r)
		return
	}
	header := w.Header()
	header.Set("Content-Type", mediaType(name))
	header.Set("Content-Security-Policy", basePolicy+"; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; frame-ancestors 'none'")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", "no-cache")
	header.Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}

// mediaType returns a file's Content-Type. It does not ask the system, as a Windows registry may
// call a script plain text, which a browser will not run.
func mediaType(name string) string {
	switch path.Ext(name) {
	case ".js":
		return "text/javascript; charset=utf-8"
	case ".css":
		return "text/css; charset=utf-8"
	case ".svg":
		return "image/svg+xml"
	}
	return "text/html; charset=utf-8"
}
