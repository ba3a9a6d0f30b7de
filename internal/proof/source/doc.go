// Package source is the static half of a proof. It reads paths and bytes, runs nothing, and
// answers four questions.
//
// What is this file for? [Classify] goes by each ecosystem's conventions. A file that no rule
// claims is Code, so a project's own layout for tests is not seen.
//
// Which part of it changed? [Changed] and [Cross] split a file into code, tests and harness.
// Comments and layout count only where a tool reads them: build constraints, example output,
// Rust's doctests, lint waivers and fixtures. Python's doctests are strings, and count as code.
//
// Which tests does it define? [Tests] and [Find] tie a runner's names to definitions. Tests that
// a macro or a loop generates are seen only as their template.
//
// Does the change cheat? [HardCoded] looks for a test's input and answer copied into product
// code, and [Tampering] for code that fools a runner or notices one. Both match tokens, follow
// no data flow, and stay silent when in doubt: a disguised cheat is left to the reviewer.
//
// Go, Python, JavaScript, TypeScript, Rust, Java, Kotlin and shell are read as tokens. Other
// languages, and files over 4 MiB, are judged by path and compared as bytes.
package source
