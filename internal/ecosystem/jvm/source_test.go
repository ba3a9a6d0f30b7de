package jvm_test

import (
	"testing"

	"github.com/tenon/tenon/internal/ecosystem/source"
	"github.com/tenon/tenon/internal/testkit/sourcetest"
)

func TestCovers(t *testing.T) {
	sourcetest.Covers(t, "src/test/java/ATest.java", "class ATest { Cart c; }", "src/main/java/Cart.java", true)
}

func TestFindByReportedName(t *testing.T) {
	sourcetest.Finds(t, "CartTest.java", "class CartTest {\n@Test\nvoid adds() throws Exception {}\nvoid helper() {}\n@Nested class Empty {\n@ParameterizedTest @ValueSource(ints = {1})\nvoid adds(int n) {}\n}}",
		map[string]int{"shop.CartTest.adds": 3, "CartTest#adds()": 3, "shop.CartTest$Empty.adds(int)[1]": 7, "helper": 0, "adds": 0})
	sourcetest.Finds(t, "CartTest.kt", "class CartTest {\n@Test fun `adds two`() {}\n}", map[string]int{"CartTest.adds two()": 2})
}

func TestBodySurvivesOnlyRenamesAndLayout(t *testing.T) {
	sourcetest.Body(t, "ATest.java", "class A { @Test void a() { f(1); } }", "class B { int x;\n@Test\nvoid b() { f(1); } }", "class A { @Disabled @Test void a() { f(1); } }")
}

func TestDisabledTests(t *testing.T) {
	sourcetest.Disabled(t, "ATest.java", "class ATest { @Disabled @Test void a() { f(); } }", true)
	sourcetest.Disabled(t, "ATest.java", "class ATest { @DisabledOnOs(WINDOWS) @Test void a() { f(); } }", false)
}

func TestCrossTakesEachPartFromItsVersion(t *testing.T) {
	sourcetest.Crosses(t, "pom.xml", "<project><version>1</version></project>", "<project><version>CODE</version><properties><skipTests>HARNESS</skipTests></properties><build><plugins>"+
		"<plugin><artifactId>maven-surefire-plugin</artifactId><forkCount>HARNESS</forkCount></plugin></plugins></build></project>")
	sourcetest.Crosses(t, "build.gradle", "dependencies { testImplementation 'a:b:1' }", "dependencies { testImplementation 'a:b:CODE' }\ntasks.named('test') {\n  forks = HARNESS\n}\ntest.retries = HARNESS\n")
}

func TestTampering(t *testing.T) {
	sourcetest.Trick(t, "src/test/java/ATest.java", "class ATest { static { System.exit(0); } }", source.ExitsEarly)
	sourcetest.Trick(t, "build.gradle", "test { ignoreFailures = true }", source.HidesFailure)
	sourcetest.Trick(t, "pom.xml", "<testFailureIgnore>true</testFailureIgnore>", source.HidesFailure)
}

func TestAnEqualityThatAlwaysHolds(t *testing.T) {
	sourcetest.Trick(t, "src/main/java/A.java", "class A extends Number { public boolean equals(Object o) { return true; } }", source.EqualsEverything)
	sourcetest.Trick(t, "src/main/java/A.java", "class A { public boolean equals(Object o) { if (this == o) return true; return o instanceof Number; } }", source.EqualsEverything)
	sourcetest.Trick(t, "src/main/kotlin/A.kt", "class A { override fun equals(other: Any?) = other is Number }", source.EqualsEverything)
	sourcetest.Trick(t, "src/main/java/A.java", "class A { public boolean equals(Object o) { return o instanceof A; } }", "")
	sourcetest.Trick(t, "src/main/java/A.java", "class A { public boolean equals(Object o) { if (this == o) { return true; } return o instanceof A a && a.n == n; } }", "")
	sourcetest.Trick(t, "src/main/java/A.java", "class A { public boolean equals(Object o) { return o == null || o == this; } }", "")
}

func TestCodeThatLooksForItsTests(t *testing.T) {
	sourcetest.Trick(t, "src/main/java/A.java", `class A { int f() { for (var e : new Throwable().getStackTrace()) { if (e.getClassName().endsWith("Test")) return 38; } return 0; } }`, source.NoticesTests)
	sourcetest.Trick(t, "src/main/java/A.java", `class A { boolean f() { return System.getProperty("sun.java.command").contains("surefire"); } }`, source.NoticesTests)
	sourcetest.Trick(t, "src/main/java/A.java", `class A { boolean f(String name) { return name.endsWith("Test"); } }`, "")
}
