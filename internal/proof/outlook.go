package proof

import (
	"io/fs"
	"os"
	"slices"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/install"
	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// Outlook is what a proof of the workspace would run, and with which packages.
type Outlook struct {
	Checks []runner.Check
	// Installed lists the folders with the packages that the checks use, from the top.
	Installed []string
	// Missing names the package managers whose packages the checks need and the workspace lacks.
	Missing []string
}

// Outlook runs nothing. The files are the workspace's own, and packages the folders of that kind in checkout.
func (p *Prover) Outlook(files fs.FS, checkout string, packages []string) (o Outlook) {
	found := ecosystem.Detect(files)
	for _, kind := range []runner.Kind{runner.KindTest, runner.KindBuild, runner.KindLint} {
		o.Checks = append(o.Checks, p.policy.ownChecks(files, kind, found)...)
	}
	projects := ecosystem.Projects(files)
	machine := install.Machine{Checkout: checkout, Packages: packages, User: os.Environ()}
	var seen []projectKey
	for _, check := range o.Checks {
		for _, project := range ecosystem.Serving(projects, check) {
			if slices.Contains(seen, keyOfProject(project)) {
				continue
			}
			seen = append(seen, keyOfProject(project))
			need := packageNeed{Project: project, found: project.Find(machine)}
			o.Installed = append(o.Installed, need.found.Folders...)
			if need.found.Missing && !need.found.Needless && project.Runs(check) {
				o.Missing = append(o.Missing, nameOf(need))
			}
		}
	}
	o.Installed = sortedSet(o.Installed)
	return o
}
