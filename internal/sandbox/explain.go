package sandbox

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/files/lookup"
	"github.com/tenon/tenon/internal/files/paths"
	"github.com/tenon/tenon/internal/sandbox/egress"
)

// maxSuspectLines bounds the work on output that is full of errors.
const maxSuspectLines = 50

// stashRefused is all that git stash says when it cannot write its ref.
const stashRefused = "cannot save the current status"

// Explain returns one sentence that names the setting which allows what a command was
// probably denied, or "". An error's wording is never enough: the host, port or
// path that it names must be one that this sandbox closes and the host would not.
func (b *Box) Explain(output string, exitCode int) string {
	l := b.started.Load()
	if l == nil {
		return ""
	}
	if l.git != nil && strings.Contains(output, l.git.Refusal()) {
		return l.git.Refusal()
	}
	if denial := b.explainConfinement(l, output, exitCode); denial != "" || exitCode == 0 {
		return denial
	}
	return cmp.Or(b.WithheldIn(output), b.explainLogin(output), b.explainNoRoute(output), b.explainPlaceholder(l, output))
}

func (b *Box) explainConfinement(l *layout, output string, exitCode int) string {
	if b.confiner.Kind() == Off {
		return ""
	}
	if denial := b.explainHost(output, exitCode != 0); denial != "" {
		return denial
	}
	return b.explainLines(l, output)
}

func (b *Box) explainLines(l *layout, output string) string {
	suspects := 0
	for line := range strings.Lines(output) {
		if !mentions(line, "denied", "read-only", "not permitted", "busy", "no such file", "refused", "connect", "could not write config", "unable to", "couldn't set", stashRefused) {
			continue
		}
		if denial := cmp.Or(b.explainGit(l, line), b.explainPaths(l, line), b.explainPort(l, line)); denial != "" {
			return denial
		}
		suspects++
		if suspects == maxSuspectLines {
			break
		}
	}
	return ""
}

// mentions reports whether text holds one of the phrases, which are in lower case.
func mentions(text string, phrases ...string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// explainHost names a host that the proxy refused. It passes over a refusal that left no trace in the output, such as
// that of a tool's telemetry.
func (b *Box) explainHost(output string, failed bool) string {
	if b.gate == nil {
		return ""
	}
	refused := b.gate.TakeRefused()
	if len(refused) == 0 {
		return ""
	}
	complains := mentions(output, "403", "forbidden", "proxy", "tunnel", "--allow-")
	for _, h := range refused {
		if (failed || complains) && mentions(output, h.Name) {
			return h.Denial()
		}
	}
	failedSilently := failed && strings.TrimSpace(output) == ""
	if complains || failedSilently {
		return refused[len(refused)-1].Denial()
	}
	return ""
}

func (b *Box) explainGit(l *layout, line string) string {
	if l.git == nil {
		return ""
	}
	aboutGit := strings.Contains(line, l.git.Common) || mentions(line, " .git/", "'.git/", "'.git'", "./.git/", "./.git'")
	writeRefused := aboutGit && mentions(line, "read-only file system", "resource busy")
	stashFailed := b.confiner.level.isolates && mentions(line, stashRefused)
	if writeRefused || stashFailed {
		return l.git.Refusal()
	}
	return ""
}

func (b *Box) explainPaths(l *layout, line string) string {
	readOnlyMount := mentions(line, "read-only file system", "erofs")
	denied := readOnlyMount || mentions(line, "permission denied", "eacces", "not permitted")
	// Where there are mounts, a write is refused only by a read-only one.
	writeRefused := readOnlyMount || (denied && !b.confiner.level.isolates)
	for _, path := range b.pathsIn(line) {
		info, err := os.Stat(path)
		r := l.rules.find(path)
		switch {
		case err == nil && info.Mode()&fs.ModeSocket != 0:
			if (r.access != writable || r.shared) && !leadsTo(b.confiner.settings.AllowSockets, path) {
				return "The sandbox keeps commands from the socket " + path + "; the user can allow it with --allow-socket " + path + "."
			}
		case err == nil && r.access == noAccess && (denied || mentions(line, "no such file")):
			return r.denial()
		case mentions(line, "busy") && explainPin(l.rules, path) != "":
			return explainPin(l.rules, path)
		case r.why == whySecret && writeRefused:
			return r.denial()
		case r.access != writable && writeRefused:
			if denial := writeDenial(path); denial != "" {
				return denial
			}
		}
	}
	return ""
}

// pathsIn returns the resolved paths that a line of output may name.
func (b *Box) pathsIn(line string) (named []string) {
	const maxWords = 64
	words := strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t\r\n:;,'\"`‘’“”()[]<>=", r) })
	if strings.Count(line, ": ") > 1 && len(words) > 0 {
		words = words[1:] // the program's own name
	}
	for _, word := range words[:min(len(words), maxWords)] {
		path := word
		if !filepath.IsAbs(path) {
			path = filepath.Join(b.area.Root, word)
		}
		if len(word) < 1024 && (strings.Contains(word, "/") || lookup.Exists(path)) {
			named = append(named, resolve(path))
		}
	}
	return named
}

// writeDenial explains a refused write to path, or returns "" if the user could not write there either.
func writeDenial(path string) string {
	for !lookup.Exists(path) {
		path = filepath.Dir(path)
	}
	if path == "/" || !userMayWrite(path) {
		return ""
	}
	return "The sandbox lets commands write only to the workspace, $TMPDIR and package caches; the user can allow more with --allow-write " + path + "."
}

func (b *Box) explainPort(l *layout, line string) string {
	if !b.closesPorts(l) {
		return ""
	}
	if !mentions(line, "refused", "failed to connect", "couldn't connect", "could not connect", "can't connect", "connect call failed") {
		return ""
	}
	for _, found := range regexp.MustCompile(`(?i)(?:(?:localhost|127\.0\.0\.1|::1)['"\]]?[:/,] ?|port[ =])(\d{1,5})\b`).FindAllStringSubmatch(line, -1) {
		if port, _ := strconv.Atoi(found[1]); !slices.Contains(l.ports, port) && hostListens(port) {
			return egress.Host{Name: "localhost", Port: port}.Denial()
		}
	}
	return ""
}

// explainLogin names the variables and settings files whose credentials were taken out, if a registry seems to have asked for them.
func (b *Box) explainLogin(output string) string {
	if !mentions(output, "e401", "eneedauth", "401 unauthorized", "unauthorized (401)", "401 client error", "err_pnpm_fetch_401", "401 error", "status code 401") {
		return ""
	}
	var flags []string
	for _, name := range b.registryVariables() {
		flags = append(flags, "--allow-env "+name)
	}
	for _, file := range b.confiner.mixedFiles() {
		if b.confiner.Kind() != Off && !b.confiner.allowsReading(resolve(file.Path)) {
			flags = append(flags, "--allow-read "+file.Path)
		}
	}
	for _, file := range b.secrets() {
		if b.confiner.Kind() != Off && filepath.Base(file.path) == ".npmrc" && paths.Within(b.area.checkout(), file.path) {
			flags = append(flags, "--allow-read "+file.path)
		}
	}
	if flags == nil {
		return ""
	}
	return "The sandbox keeps registry credentials from commands; the user can allow them with " + strings.Join(flags, " or ") + "."
}

func (b *Box) explainNoRoute(output string) string {
	if b.gate == nil || b.confiner.seccompErr != nil {
		return ""
	}
	if b.confiner.Kind() == Landlock && mentions(output, " socket: permission denied", "connect: permission denied", "connect eacces") {
		return "The sandbox refuses connections that it cannot check, as of a 32-bit program or one that has given up root; " +
			"the user can allow them with --network on."
	}
	if !mentions(output, "network is unreachable", "enetunreach", "temporary failure in name resolution", "eai_again", "could not resolve host") &&
		!mentions(output, ":53: connect: connection refused", ":53: read: connection refused") {
		return ""
	}
	return "The sandbox has no network but its HTTP proxy, which this program did not use; the user can allow it with --network on."
}

// closesPorts reports whether commands cannot reach the host's ports.
func (b *Box) closesPorts(l *layout) bool { return b.confiner.closesNetwork() && l.proxyPort != 0 }
