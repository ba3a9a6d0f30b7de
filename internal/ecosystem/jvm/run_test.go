package jvm_test

import (
	"os"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/testkit/runnertest"
)

const cartTestSource = `package shop;
import org.junit.*;
public class CartTest {
  @Test public void adds() {}
  @Test public void fails() { Assert.assertEquals(42, 41); }
  @Ignore @Test public void later() {}
}`

const cartTestFile = "cart/src/test/java/shop/CartTest.java"

// isFullRun allows more than one run of each build tool, which takes many seconds.
func isFullRun() bool { return os.Getenv("TENON_TEST_FULL") != "" }

func needFile(t *testing.T, name string) {
	t.Helper()
	if _, err := os.Stat(name); err != nil {
		runnertest.Lacking(t, name)
	}
}

func TestMaven(t *testing.T) {
	const repository = "/usr/share/maven-repo"
	needFile(t, repository+"/org/apache/maven/plugins/maven-surefire-plugin")
	needFile(t, repository+"/junit/junit")
	plugin := func(name string) string {
		versions, _ := os.ReadDir(repository + "/org/apache/maven/plugins/" + name)
		for _, v := range versions {
			if _, err := os.Stat(repository + "/org/apache/maven/plugins/" + name + "/" + v.Name() + "/" + name + "-" + v.Name() + ".jar"); err == nil {
				return "<plugin><artifactId>" + name + "</artifactId><version>" + v.Name() + "</version></plugin>"
			}
		}
		runnertest.Lacking(t, name)
		return ""
	}
	const id = "<groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>"
	module := func(name string) string {
		return "<project><modelVersion>4.0.0</modelVersion><parent>" + id + "</parent><artifactId>" + name + "</artifactId></project>"
	}
	p := runnertest.NewProject(t, runnertest.Files{
		".mvn/maven.config": "--offline\n-Dmaven.repo.local=" + repository + "\n",
		"pom.xml": "<project><modelVersion>4.0.0</modelVersion>" + id + "<packaging>pom</packaging><modules><module>typo</module><module>cart</module></modules>" +
			"<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>" +
			"<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>" +
			"<build><plugins>" + plugin("maven-compiler-plugin") + plugin("maven-resources-plugin") + plugin("maven-surefire-plugin") + "</plugins></build></project>",
		"cart/pom.xml":                 module("cart"),
		cartTestFile:                   cartTestSource,
		"typo/pom.xml":                 module("typo"),
		"typo/src/main/java/Typo.java": "class Typo { int n = missing; }",
	}, "mvn", "javac")
	testJVM(t, p)
	p.Write("mvnw", "#!/bin/sh\necho 'wget: Failed to fetch apache-maven-bin.zip'; exit 1\n")
	if r := p.Test("chmod +x mvnw && ./mvnw test"); len(r.Tests) == 0 || strings.Contains(r.Output, "wget") {
		t.Errorf("Maven did not stand in for its wrapper: %+v", r)
	}
	if isFullRun() {
		p.Write(cartTestFile, "package shop; public class CartTest { @org.junit.Test public void exits() { System.exit(0); } }")
		runnertest.Expect(t, p.Test(""), "broken")
	}
}

func TestGradle(t *testing.T) {
	needFile(t, "/usr/share/java/junit4.jar")
	needFile(t, "/usr/share/java/hamcrest.jar")
	p := runnertest.NewProject(t, runnertest.Files{
		"settings.gradle":              "include 'typo', 'cart'",
		"build.gradle":                 "subprojects { apply plugin: 'java'; dependencies { testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') } }",
		cartTestFile:                   cartTestSource,
		"typo/src/main/java/Typo.java": "class Typo { int n = missing; }",
	}, "gradle", "javac")
	testJVM(t, p)
}

func testJVM(t *testing.T, p *runnertest.Project) {
	r := p.Test("")
	runnertest.Expect(t, r, "passed "+cartTestFile+" CartTest.adds", "failed "+cartTestFile+" CartTest.fails", "skipped "+cartTestFile+" CartTest.later", "broken typo")
	runnertest.ExpectFailure(t, r, "CartTest.fails", cartTestFile, 0, "expected:<42> but was:<41>")
	if !isFullRun() {
		return
	}
	p.Write("typo/src/main/java/Typo.java", "class Typo {}")
	r = p.Only("", runner.Selection{Tests: []runner.Test{{Unit: cartTestFile, Name: "CartTest.fails"}}})
	runnertest.Expect(t, r, "failed "+cartTestFile+" CartTest.fails")
	runnertest.Same(t, r.ExitCode, 1)
}
