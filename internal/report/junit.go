package report

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/report/prose"
)

type junitSuites struct {
	XMLName xml.Name   `xml:"testsuites"`
	Suite   junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Time     string      `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
	Output   string      `xml:"system-out"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Line    int           `xml:"line,attr,omitempty"`
	Failure *junitOutcome `xml:"failure"`
	Skipped *junitOutcome `xml:"skipped"`
}

type junitOutcome struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

// junit writes a test case for the verdict, which fails exactly when verify does, and one for each finding and proving test.
func (r Report) junit() ([]byte, error) {
	p := r.Proof
	suite := junitSuite{Name: "tenon verify", Time: fmt.Sprintf("%.3f", p.Seconds), Cases: []junitCase{r.verdictCase()}, Output: Defuse(r.text(false))}
	for _, f := range prose.ByWeight(p.Findings) {
		suite.Cases = append(suite.Cases, r.findingCase(f))
	}
	for _, test := range p.Proving {
		suite.Cases = append(suite.Cases, junitCase{Class: "tenon.proving", Name: prose.Line(test, 500)})
	}
	suite.Tests = len(suite.Cases)
	for _, c := range suite.Cases {
		if c.Failure != nil {
			suite.Failures++
		} else if c.Skipped != nil {
			suite.Skipped++
		}
	}
	// The encoder escapes line ends, so no text can start a line of a CI log. The second # of a
	// pair is escaped for the same reason as in encodeJSON.
	body, err := xml.MarshalIndent(junitSuites{Suite: suite}, "", "  ")
	return fmt.Appendf(nil, "%s%s\n", xml.Header, bytes.ReplaceAll(body, []byte("##"), []byte("#&#35;"))), err
}

func (r Report) verdictCase() junitCase {
	c := junitCase{Class: "tenon", Name: "verdict"}
	if !r.Passes() {
		c.Failure = &junitOutcome{Message: prose.ProofHeadline(false, r.Proof), Type: string(r.Proof.Verdict), Text: r.advice()}
	}
	return c
}

func (r Report) advice() string {
	var lines []string
	for _, s := range r.nextSteps() {
		lines = append(lines, strings.TrimSpace(s.advice+" "+s.flags))
	}
	return strings.Join(lines, "\n")
}

func (r Report) findingCase(f event.Finding) junitCase {
	subject := f.Test
	if subject == "" {
		subject = f.File
	}
	c := junitCase{Class: "tenon." + string(f.Kind), Name: prose.Line(f.ID+" "+subject, 500), File: prose.Plain(f.File), Line: f.Line}
	message := prose.Line(f.Message, 1000)
	switch {
	case f.StandsAgainst(r.Require):
		c.Failure = &junitOutcome{Message: message, Type: string(f.Kind), Text: prose.Plain(f.Detail)}
	case f.Accepted != nil:
		c.Skipped = &junitOutcome{Message: "accepted: " + message}
	default:
		c.Skipped = &junitOutcome{Message: message}
	}
	return c
}
