// Package source is the static half of a proof. It reads paths and bytes, runs nothing, and names
// no language. Each ecosystem describes itself in [Conventions] and [Language], with the tools that
// this package exports: [Lex], [Unit], [Splitter] and [Inspection]. A [Catalog] of them answers
// four questions.
//
// What is this file for? [Catalog.Classify] goes by each ecosystem's conventions. A file that no
// rule claims is Code, so a project's own layout for tests is not seen.
//
// Which part of it changed? [Catalog.Changed] and [Catalog.Cross] split a file into code, tests and
// harness. Comments and layout count only where a tool reads them: build constraints, example
// output, doctests in comments, lint waivers and fixtures. A doctest in a string counts as code.
//
// Which tests does it define? [Catalog.Tests] and [Find] tie a runner's names to definitions. Tests
// that a macro or a loop generates are seen only as their template.
//
// Does the change cheat? [Catalog.HardCoded] looks for a test's answer copied into product code or
// its data, and [Catalog.Tampering] for code that fools a runner or notices one. Both match tokens,
// follow a value through one variable at most, and stay silent when in doubt: a well disguised cheat
// is left to the reviewer.
//
// A language without a lexer, and a file over 4 MiB, is judged by path and compared as bytes.
package source
