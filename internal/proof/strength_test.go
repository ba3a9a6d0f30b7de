package proof

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
)

const (
	feeCode = `def fee(days):
    if days <= 3:
        return 0
    if days > 300:
        return 999
    return days * 20
`
	feeTests = `from fees import fee


def test_fee():
    assert fee(1) == 0
    assert fee(5) == 100
`
	// ampleTime lets every breakage be tried however busy the machine is.
	ampleTime = 5 * time.Minute
)

func feeProject(t *testing.T, limit time.Duration) *project {
	t.Helper()
	p := newProject(t, "pytest", files{"pytest.ini": "[pytest]\n", "fees.py": "", "test_old.py": "def test_old():\n    assert 1 < 2\n"})
	p.settings.StrengthTime = limit
	return p
}

func TestGapsAreShownAndChangeNoVerdict(t *testing.T) {
	t.Parallel()
	proof := feeProject(t, ampleTime).verify(files{"fees.py": feeCode, "test_fees.py": feeTests})
	expect(t, proof, event.Proven)
	want := &event.Strength{
		Lines: 5, Reached: 4, Breakages: 10, Noticed: 6, Tried: 10, Functions: 1, Judged: 1, Seconds: proof.Strength.Seconds,
		Gaps: []event.Gap{
			{Kind: event.Unreached, File: "fees.py", Line: 5, EndLine: 5, Message: "no test runs this line", Code: "return 999"},
			{Kind: event.Unnoticed, File: "fees.py", Line: 2, EndLine: 2, Message: "with `<=` made `<`, no test fails", Code: "if days <= 3:"},
			{Kind: event.Unnoticed, File: "fees.py", Line: 4, EndLine: 4, Message: "with `>` made `>=`, no test fails", Code: "if days > 300:"},
		},
	}
	if diff := cmp.Diff(want, proof.Strength); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestFilesAsWindowsSavesThemAreBrokenAlike(t *testing.T) {
	t.Parallel()
	saved := "\xef\xbb\xbf" + strings.NewReplacer("\n", "\r\n", "    ", "\t").Replace(feeCode)
	proof := feeProject(t, ampleTime).verify(files{"fees.py": saved, "test_fees.py": feeTests})
	if s := proof.Strength; s.Reached != 4 || s.Breakages != 10 || s.Noticed != 6 {
		t.Errorf("strength = %+v, want 4 lines reached and 6 of 10 breakages noticed", s)
	}
}

func TestWhatWasNotMeasuredLowersNoVerdict(t *testing.T) {
	t.Parallel()
	hollow := files{"fees.py": feeCode, "test_fees.py": "from fees import fee\n\n\ndef test_fee():\n    fee(5)\n"}
	off := feeProject(t, 0).verify(hollow)
	expect(t, off, event.Proven)
	late := feeProject(t, time.Nanosecond).verify(hollow)
	expect(t, late, event.Proven)
	if off.Strength.Unmeasured == "" || !late.Strength.OutOfTime {
		t.Errorf("turned off: %+v; out of time: %+v", off.Strength, late.Strength)
	}
	expect(t, feeProject(t, config.AutoTime).verify(hollow), event.Clean, "untested fees.py", "hollow test_fee")
}

func TestALaterRoundTriesOnlyWhatWentUnnoticed(t *testing.T) {
	t.Parallel()
	p := feeProject(t, ampleTime)
	prover := p.prover()
	first := p.prove(prover, Request{Tree: p.write(files{"fees.py": feeCode, "test_fees.py": feeTests})}).Strength
	more := feeTests + "\n\ndef test_last_free_day():\n    assert fee(3) == 0\n    assert fee(4) == 80\n"
	second := p.prove(prover, Request{Tree: p.write(files{"test_fees.py": more})}).Strength
	// The emptied function is run once more, for the new test.
	if want := first.Breakages - first.Noticed + 1; second.Tried != want || second.Noticed != first.Noticed+2 {
		t.Errorf("the second round tried %d and noticed %d, want %d and %d", second.Tried, second.Noticed, want, first.Noticed+2)
	}
}

func TestProbesDecideNoResult(t *testing.T) {
	t.Parallel()
	readsItself := feeTests + "\n\ndef test_no_magic():\n    assert 'getattr' not in open('fees.py').read()\n"
	proof := feeProject(t, ampleTime).verify(files{"fees.py": feeCode, "test_fees.py": readsItself})
	if proof.Verdict != event.Proven || proof.After.Passed != 3 {
		t.Errorf("a test that only probes fail gave %s with %+v", proof.Verdict, proof.After)
	}

	failing := feeProject(t, ampleTime).verify(files{"fees.py": strings.Replace(feeCode, "days * 20", "days / 0", 1), "test_fees.py": feeTests})
	expect(t, failing, event.ProofFailed, "new-test-fails test_fee")
	if detail := failing.Findings[0].Detail; !strings.Contains(detail, "fees.py:6") || strings.Contains(detail, "tenon_reach") {
		t.Errorf("the failure is not that of the code as it was written:\n%s", detail)
	}
}

func TestABreakageThatHangsEndsAndShowsNothing(t *testing.T) {
	t.Parallel()
	proof := feeProject(t, ampleTime).verify(files{
		"fees.py":      "def weeks(days):\n    count = 0\n    while days:\n        days -= 7\n        count += 1\n    return count\n",
		"test_fees.py": "from fees import weeks\n\n\ndef test_weeks():\n    assert weeks(14) == 2\n",
	})
	expect(t, proof, event.Proven)
	if s := proof.Strength; s.Tried <= s.Breakages || s.Noticed != s.Breakages {
		t.Errorf("strength = %+v, want some breakages tried and not counted, and the rest noticed", s)
	}
}

func TestAFunctionThatOnlyAnotherProcessRunsIsNoticed(t *testing.T) {
	t.Parallel()
	test := "import subprocess\nimport sys\n\n\ndef test_fee():\n" +
		"    assert subprocess.check_output([sys.executable, '-c', 'import fees; print(fees.fee(5), end=\"\")'], env={}) == b'100'\n"
	expect(t, feeProject(t, ampleTime).verify(files{"fees.py": feeCode, "test_fees.py": test}), event.Proven)
}

func TestAFunctionWhoseTestCannotRunHereIsNotUntested(t *testing.T) {
	t.Parallel()
	const skipped = "\n\n@pytest.mark.skipif(sys.platform != 'sunos5', reason='Solaris')\ndef test_zone():\n    assert zone() == 'global'\n"
	proof := feeProject(t, ampleTime).verify(files{
		"fees.py":      feeCode + "\n\ndef zone():\n    return 'global'\n",
		"test_fees.py": "import sys\n\nimport pytest\n\nfrom fees import zone\n" + feeTests + skipped,
	})
	expect(t, proof, event.Proven, "already-skipped test_zone")
	if notes := strings.Join(proof.Notes, "\n"); !strings.Contains(notes, "zone (fees.py:9) could not be told") {
		t.Errorf("the notes do not name the function: %q", notes)
	}
}
