package jvm

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tenon/tenon/internal/sandbox/toolchain"
)

// Toolchain describes the user's set-up of Maven and Gradle.
func (Ecosystem) Toolchain() toolchain.Toolchain {
	return toolchain.Toolchain{
		Caches:     javaCaches,
		Registries: javaRegistries,
		Settings: func(u toolchain.User) []toolchain.SettingsFile {
			return []toolchain.SettingsFile{{Path: u.Home(".m2/settings.xml")}, {Path: gradleHome(u, "gradle.properties")}}
		},
		Credentials: func(u toolchain.User) []string {
			return []string{u.Home(".m2/settings-security.xml")}
		},
	}
}

func gradleHome(u toolchain.User, path string) string {
	return toolchain.Under(u.Dir("GRADLE_USER_HOME", ".gradle"), path)
}

func javaCaches(u toolchain.User) []toolchain.Cache {
	var gradle []string
	for _, name := range []string{"caches", "wrapper", "daemon", "native", "notifications", "workers", ".tmp"} {
		gradle = append(gradle, gradleHome(u, name))
	}
	// A project's wrapper script needs only java.
	return []toolchain.Cache{
		{Programs: "mvn java", Paths: []string{mavenRepository(u), u.Home(".m2/wrapper")}},
		{Programs: "gradle java", Paths: gradle},
	}
}

func mavenRepository(u toolchain.User) string {
	text := u.Getenv("MAVEN_ARGS") + " " + u.Getenv("MAVEN_OPTS") + " " + mavenSettings(u)
	if found := regexp.MustCompile(`(?:-Dmaven\.repo\.local=|<localRepository>\s*)([^\s<]+)`).FindStringSubmatch(text); found != nil {
		return u.Pick(found[1], u.Home(".m2/repository"))
	}
	return u.Home(".m2/repository")
}

func mavenSettings(u toolchain.User) string {
	text := toolchain.Read(u.Home(".m2/settings.xml"), toolchain.Under(u.Getenv("MAVEN_HOME"), "conf/settings.xml"), "/etc/maven/settings.xml")
	return regexp.MustCompile(`(?s)<!--.*?-->`).ReplaceAllString(text, "")
}

func javaRegistries(u toolchain.User) []string {
	found := []string{
		"https://repo.maven.apache.org", "https://repo1.maven.org",
		"https://plugins.gradle.org", "https://plugins-artifacts.gradle.org", "https://services.gradle.org",
	}
	for _, element := range regexp.MustCompile(`<url>[^<]*`).FindAllString(mavenSettings(u), -1) {
		// Maven's own settings send plain HTTP to this address in order to block it.
		if !strings.Contains(element, "//0.0.0.0") {
			found = append(found, toolchain.URLs(element)...)
		}
	}
	scripts, _ := filepath.Glob(gradleHome(u, "init.d/*"))
	for line := range strings.Lines(toolchain.Read(append(scripts, gradleHome(u, "init.gradle"), gradleHome(u, "init.gradle.kts"))...)) {
		if !strings.HasPrefix(strings.TrimSpace(line), "//") {
			found = append(found, toolchain.URLsOf(line, "url", "maven")...)
		}
	}
	return found
}
