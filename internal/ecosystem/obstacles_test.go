package ecosystem_test

import (
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/testkit/runnertest"
)

func TestAProgramThatATestCannotStartIsAnObstacle(t *testing.T) {
	for name, c := range map[string]struct {
		files runnertest.Files
		needs string
		test  string
	}{
		"Go": {runnertest.Files{"go.mod": "module m\ngo 1.21\n", "a_test.go": `package m
import ("os/exec"; "testing")
func start(t *testing.T, name string) { t.Setenv("PATH", "/nowhere"); t.Fatal(exec.Command(name).Run()) }
func TestTool(t *testing.T) { start(t, "pandoc") }
func TestTypo(t *testing.T) { start(t, "pnadoc") }
`}, "go version", "TestTool"},
		"Cargo": {runnertest.Files{"Cargo.toml": "[package]\nname = \"a\"\nversion = \"0.1.0\"\n", "src/lib.rs": `
#[test] fn tool() { std::process::Command::new("pandoc").env("PATH", "/nowhere").output().expect("cannot run pandoc"); }
#[test] fn file() { std::fs::read("page.md").expect("cannot read page.md"); }
`}, "cargo --version && cc --version", "tool"},
		"RSpec": {runnertest.Files{".rspec": "", "spec/a_spec.rb": `RSpec.describe "a" do
  it("tool") { spawn({ "PATH" => "/nowhere" }, "pandoc") }
  it("file") { File.read("pandoc") }
end
`}, "rspec --version", "a > tool"},
		"PHPUnit": {runnertest.Files{"tests/phpunit.xml": `<phpunit><testsuite name="a"><directory>.</directory></testsuite></phpunit>`, "composer.json": "{}", "tests/ATest.php": `<?php
class ATest extends PHPUnit\Framework\TestCase { function testTool() { $this->fail(shell_exec("PATH=/nowhere pandoc 2>&1")); } }
`}, "phpunit --version", "ATest::testTool"},
		"CTest": {runnertest.Files{"CMakeLists.txt": `cmake_minimum_required(VERSION 3.14)
project(a NONE)
enable_testing()
add_test(NAME tool COMMAND /nowhere/pandoc)
add_test(NAME typo COMMAND /nowhere/pnadoc)
`}, "cmake --version && make --version", "tool"},
	} {
		t.Run(name, func(t *testing.T) {
			r := runnertest.NewProject(t, c.files).Needing(c.needs).Test("")
			runnertest.Same(t, runnertest.Obstacles(r), map[string]string{c.test: "pandoc is not installed"})
		})
	}
}

// TestAServiceThatCannotBeReachedIsAnObstacle replays what the clients say, and connects to nothing.
func TestAServiceThatCannotBeReachedIsAnObstacle(t *testing.T) {
	p := runnertest.NewProject(t, runnertest.Files{"test.sh": "cat tap"})
	obstacleFor := func(message string) string {
		p.Write("tap", "1..1\nnot ok 1 - stores\n# "+message+"\n")
		return runnertest.Obstacles(p.Test(""))["stores"]
	}
	const refused = "dial tcp [::1]:5432: connect: connection refused"
	for message, want := range map[string]string{
		refused: "--allow-port 5432",
		`connection to server at "localhost" (127.0.0.1), port 5432 failed: Connection refused`: "PostgreSQL",
		`connection to server on socket "/run/postgresql/.s.PGSQL.5432" failed: No such file`:   "PostgreSQL",
		"PSQLException: Connection to localhost:5432 refused.":                                  "PostgreSQL",
		"Error: connect ECONNREFUSED 127.0.0.1:6379":                                            "Redis",
		"[Errno 111] Connect call failed ('127.0.0.1', 6379)":                                   "Redis",
		`Connection refused - connect(2) for "127.0.0.1" port 11211`:                            "Memcached",
		"Can't connect to MySQL server on 'localhost' (111)":                                    "MySQL",
		"Cannot connect to the Docker daemon":                                                   "Docker",
		"Error: connect ECONNREFUSED 127.0.0.1:8080":                                            "",
		"wanted localhost:5432":                                                                 "",
	} {
		if got := obstacleFor(message); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got the obstacle %q, want %q", message, got, want)
		}
	}
	p.Write("test.sh", "cat tap # checks the advice for 'connection refused'")
	runnertest.Same(t, obstacleFor(refused), "")
}
