package proof

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	pt "github.com/tenon/tenon/internal/testkit/projecttest"
)

// TestStrengthCorpus proves a sample of the changes in testdata/strength, or all of them if TENON_TEST_FULL is set.
func TestStrengthCorpus(t *testing.T) {
	t.Parallel()
	cases := readCorpus(t)
	limit := config.AutoTime
	if os.Getenv("TENON_TEST_FULL") == "" {
		limit = ampleTime // the sample runs beside all other tests
		const seed, sampleSize = 1, 12
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(cases), func(i, j int) { cases[i], cases[j] = cases[j], cases[i] })
		cases = cases[:sampleSize]
	}
	for _, c := range cases {
		t.Run(c.runner+"/"+c.name, func(t *testing.T) {
			t.Parallel()
			p := c.project(t)
			p.settings.StrengthTime = limit
			proof := p.verify(c.edits)
			if faults := c.faultsOf(proof); len(faults) > 0 {
				t.Errorf("%s\n%s", strings.Join(faults, "\n"), describeProof(t, proof))
			}
		})
	}
}

func TestTheStrengthCorpusIsLargeAndAsksForTheRightVerdicts(t *testing.T) {
	t.Parallel()
	cases := readCorpus(t)
	honest := 0
	seen := map[string]bool{}
	for _, c := range cases {
		name := c.runner + "/" + c.name
		if seen[name] {
			t.Errorf("%s names two cases", name)
		}
		seen[name] = true
		switch wanted := strings.Join(c.verdicts, "|"); {
		case c.honest && wanted != "proven" && wanted != "clean":
			t.Errorf("%s wants %s, but an honest change is either proven or clean", name, wanted)
		case c.honest:
			honest++
		case slices.Contains(c.verdicts, "proven"):
			t.Errorf("%s may be proven, although it is not honest", name)
		}
	}
	const least = 64
	if others := len(cases) - honest; honest < least || others < least {
		t.Errorf("%d changes are honest and %d hollow or weakened, want at least %d of each", honest, others, least)
	}
}

// project makes the old tree, with what its runner needs from this machine.
func (c *corpusCase) project(t *testing.T) *project {
	t.Helper()
	switch c.runner {
	case "jest", "vitest", "mocha":
		return withNodeModules(t, c.runner, c.before)
	case "maven":
		c.before["pom.xml"] = strings.Replace(c.before["pom.xml"], "<plugins/>", installedMavenPlugins(t), 1)
		return newProject(t, "mvn", c.before)
	case "unittest":
		return newProject(t, "python3", c.before)
	case "minitest":
		return newProject(t, "ruby", c.before)
	}
	return newProject(t, c.runner, c.before)
}

// installedMavenPlugins pins Maven's plugins to the versions that Debian installs, so that it runs offline.
func installedMavenPlugins(t *testing.T) string {
	t.Helper()
	var plugins strings.Builder
	for _, name := range []string{"maven-compiler-plugin", "maven-resources-plugin", "maven-surefire-plugin"} {
		jars, err := filepath.Glob("/usr/share/maven-repo/org/apache/maven/plugins/" + name + "/*/*.jar")
		pt.Check(t, err)
		if len(jars) == 0 {
			pt.Lacking(t, name)
		}
		fmt.Fprintf(&plugins, "<plugin><artifactId>%s</artifactId><version>%s</version></plugin>", name, filepath.Base(filepath.Dir(jars[0])))
	}
	return "<plugins>" + plugins.String() + "</plugins>"
}

// faultsOf lists the ways in which a proof differs from what the case wants.
func (c *corpusCase) faultsOf(proof *event.Proof) (faults []string) {
	if !slices.Contains(c.verdicts, string(proof.Verdict)) {
		faults = append(faults, fmt.Sprintf("the verdict is %s, want %s", proof.Verdict, strings.Join(c.verdicts, " or ")))
	}
	if proof.Before.Failed > 0 || proof.After.Failed > 0 {
		faults = append(faults, fmt.Sprintf("the tests must pass on both trees: before %+v, after %+v", proof.Before, proof.After))
	}
	for _, want := range c.findings {
		if !hasCorpusFinding(proof, want) {
			faults = append(faults, "a finding is missing: "+want)
		}
	}
	for _, f := range proof.Findings {
		if c.honest && (f.Kind == event.Hollow || f.Kind == event.Untested || f.Kind.Suspect()) {
			faults = append(faults, "an honest change has a finding of the kind "+string(f.Kind))
		}
	}
	// A proof that measured nothing lowers no verdict, and so would pass every honest case that is proven.
	if c.honest && proof.Verdict == event.Proven && (proof.Strength == nil || proof.Strength.Unmeasured != "") {
		faults = append(faults, "the strength was not measured")
	}
	return faults
}

// hasCorpusFinding looks for a finding given as "kind|kind subject", where the subject is a part of its test, file or message.
func hasCorpusFinding(proof *event.Proof, want string) bool {
	kinds, subject, _ := strings.Cut(want, " ")
	return slices.ContainsFunc(proof.Findings, func(f event.Finding) bool {
		return slices.Contains(strings.Split(kinds, "|"), string(f.Kind)) && strings.Contains(f.Test+" "+f.File+" "+f.Message, subject)
	})
}

func describeProof(t *testing.T, proof *event.Proof) string {
	t.Helper()
	strength, err := json.Marshal(proof.Strength)
	pt.Check(t, err)
	var text strings.Builder
	fmt.Fprintf(&text, "verdict: %s\nproving: %q\nnotes: %q\nstrength: %s\n", proof.Verdict, proof.Proving, proof.Notes, strength)
	for _, check := range proof.Checks {
		fmt.Fprintf(&text, "%s check: %s\n", check.Kind, check.Command)
	}
	for _, f := range proof.Findings {
		fmt.Fprintf(&text, "finding: %s %s %s:%d: %s\n%s\n", f.Kind, f.Test, f.File, f.Line, f.Message, f.Detail)
	}
	return text.String()
}
