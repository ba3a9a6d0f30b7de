package runner

import (
	"os"
	"testing"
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
		lacking(t, name)
	}
}

func TestMaven(t *testing.T) {
	const repository = "/usr/share/maven-repo"
	needFile(t, repository+"/org/apache/maven/plugins/maven-surefire-plugin")
	plugin := func(name string) string {
		versions, _ := os.ReadDir(repository + "/org/apache/maven/plugins/" + name)
		for _, v := range versions {
			if _, err := os.Stat(repository + "/org/apache/maven/plugins/" + name + "/" + v.Name() + "/" + name + "-" + v.Name() + ".jar"); err == nil {
				return "<plugin><artifactId>" + name + "</artifactId><version>" + v.Name() + "</version></plugin>"
			}
		}
		lacking(t, name)
		return ""
	}
	const id = "<groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>"
	module := func(name string) string {
		return "<project><modelVersion>4.0.0</modelVersion><parent>" + id + "</parent><artifactId>" + name + "</artifactId></project>"
	}
	p := newProject(t, files{
		".mvn/maven.config": "--offline\n-Dmaven.repo.local=" + repository + "\n",
		"pom.xml": "<project><modelVersion>4.0.0</modelVersion>" + id + "<packaging>pom</packaging><modules><module>typo</module><module>cart</module></modules>" +
			"<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>" +
			"<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>" +
			"<build><plugins>" + plugin("maven-compiler-plugin") + plugin("maven-resources-plugin") + plugin("maven-surefire-plugin") + "</plugins></build></project>",
		"cart/pom.xml":                 module("cart"),
		cartTestFile:                   cartTestSource,
		"typo/pom.xml":                 module("typo"),
		"typo/src/main/java/Typo.java": "class Typo { int n = missing; }",
	}, "mvn")
	testJVM(t, p)
	if isFullRun() {
		p.write(cartTestFile, "package shop; public class CartTest { @org.junit.Test public void exits() { System.exit(0); } }")
		expect(t, p.test(""), "broken")
	}
}

func TestGradle(t *testing.T) {
	needFile(t, "/usr/share/java/junit4.jar")
	p := newProject(t, files{
		"settings.gradle":              "include 'typo', 'cart'",
		"build.gradle":                 "subprojects { apply plugin: 'java'; dependencies { testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') } }",
		cartTestFile:                   cartTestSource,
		"typo/src/main/java/Typo.java": "class Typo { int n = missing; }",
	}, "gradle")
	testJVM(t, p)
}

func testJVM(t *testing.T, p *project) {
	r := p.test("")
	expect(t, r, "passed "+cartTestFile+" CartTest.adds", "failed "+cartTestFile+" CartTest.fails", "skipped "+cartTestFile+" CartTest.later", "broken typo")
	expectFailure(t, r, "CartTest.fails", cartTestFile, 0, "expected:<42> but was:<41>")
	if !isFullRun() {
		return
	}
	p.write("typo/src/main/java/Typo.java", "class Typo {}")
	r = p.only("", Selection{Tests: []Test{{Unit: cartTestFile, Name: "CartTest.fails"}}})
	expect(t, r, "failed "+cartTestFile+" CartTest.fails")
	same(t, r.ExitCode, 1)
}
