package source

import (
	"path"
	"slices"
	"strings"
	"unicode"
)

// Text and images are taken for prose anywhere but in the folders where a product keeps what it
// ships or embeds, such as templates and prompts. There only the well-known names count.
const (
	shippedFolders = "src lib app internal pkg cmd templates template prompts skills static public resources res data content locale locales"
	docsFolders    = "doc docs documentation Documentation website site manual"
	// These hold a site's own scripts, inside a folder of documentation.
	themeFolders = "_static _templates _theme _themes _ext .vitepress .vuepress assets static theme js javascripts"

	proseEndings  = ".md .mdx .markdown .rst .adoc .asciidoc .rdoc .textile .png .jpg .jpeg .gif .svg .webp .ico .pdf"
	noticeEndings = ".md .markdown .rst .adoc .rdoc .txt"
	noticeNames   = "README* LICEN[SC]E* *-LICEN[SC]E UNLICENSE COPYING* COPYRIGHT NOTICE* PATENTS AUTHORS CONTRIBUTORS MAINTAINERS THANKS CREDITS " +
		"CHANGELOG* CHANGES* HISTORY NEWS RELEASE* UPGRAD* MIGRATING CONTRIBUTING CODE[_\\-]OF[_\\-]CONDUCT SECURITY GOVERNANCE " +
		"TODO ROADMAP INSTALL FAQ CODEOWNERS AGENTS CLAUDE"

	newsFolders    = ".changeset .changes changelog.d changelog changelogs newsfragments news.d releasenotes release-notes"
	serviceFolders = ".github .gitlab .circleci .buildkite .woodpecker .devcontainer .vscode .idea .husky"
	serviceNames   = ".git[a-z_\\-]* .ignore _config.yml codspeed.yml .editorconfig .mailmap .pre-commit-config.y*ml .travis.yml *appveyor.yml azure-pipelines*.yml .cirrus.yml .drone.yml " +
		"Jenkinsfile *codecov.y*ml .coveralls.yml .codeclimate.yml .scrutinizer.yml *readthedocs.y*ml mkdocs.y*ml Doxyfile* .yardopts CITATION.cff " +
		"*renovate.json* .goreleaser.y*ml .releaserc* *release-please*.json .prettierrc* .prettierignore .markdownlint* .yamllint* .clang-format " +
		"*rustfmt.toml .codespellrc *typos.toml *cspell.json FUNDING.*"
)

// maxDocsDepth admits packages/name/docs. A deeper folder of that name is a module of the product.
const maxDocsDepth = 2

// isDocumentation reports whether a file belongs to a folder of documentation. Source files there
// may be a package named doc or examples that are tested, so only those of the site's theme count.
func (c *Catalog) isDocumentation(at location) bool {
	top := slices.IndexFunc(at.folders, func(folder string) bool { return OneOf(folder, docsFolders) })
	if top < 0 || top > maxDocsDepth || AnyNamed(at.folders[:top], shippedFolders) || c.dependencies.has(at.name) {
		return false
	}
	return !at.lang.readable() || c.docsSettings.has(at.name) || AnyNamed(at.folders[top+1:], themeFolders)
}

func isProse(at location) bool {
	ending := path.Ext(at.name)
	stem := strings.TrimSuffix(at.name, ending)
	isShipped := AnyNamed(at.folders, shippedFolders)
	switch {
	case at.lang.readable():
		return false
	case ending == "":
		// In lower case, install or release is a script.
		isCapitalised := stem != "" && unicode.IsUpper(rune(stem[0]))
		return isCapitalised && Named(strings.ToUpper(stem), noticeNames) || OneOf(stem, "license licence readme")
	case OneOf(ending, noticeEndings) && Named(strings.ToUpper(stem), noticeNames):
		return !isShipped || stem == strings.ToUpper(stem) || strings.EqualFold(stem, "readme")
	}
	isLicence := Named(at.name, "LICEN[SC]E[.\\-]* COPYING.*")
	return isLicence || (OneOf(ending, proseEndings) && !isShipped)
}

// isHousekeeping reports whether a file is a note for the next release, or steers a service or tool that no check runs.
func isHousekeeping(at location) bool {
	isNews := AnyNamed(at.folders, newsFolders) && !AnyNamed(at.folders, shippedFolders)
	if AnyNamed(at.folders, serviceFolders) {
		return true
	}
	return !at.lang.readable() && (isNews || Named(at.name, serviceNames))
}
