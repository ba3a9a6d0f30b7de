package proof

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/ecosystem/runner"
)

func TestTasksGetTheirPlacesInTheOrderOfTheirStart(t *testing.T) {
	t.Parallel()
	var asked []int
	running := &trial{}
	for i := range 3 {
		running.start(t.Context(), func(ctx context.Context) error {
			asked = append(asked, i)
			markPlaced(ctx)
			<-ctx.Done()
			return ctx.Err()
		})
	}
	if err := running.start(t.Context(), each(nil, nil)).wait(); err != nil {
		t.Errorf("a task with no run gave %v", err)
	}
	running.stopTasks()
	if !slices.Equal(asked, []int{0, 1, 2}) {
		t.Errorf("they asked in the order %v", asked)
	}
}

func TestTheOldTreeIsSparedOnlyWhereCoresAreFew(t *testing.T) {
	t.Parallel()
	for cores, want := range map[int]event.Counts{2: {NotRun: farTests + 1}, ampleCores: {Passed: farTests + 1}} {
		t.Run(fmt.Sprint(cores), func(t *testing.T) {
			t.Parallel()
			proof := wideProject(t, nil).verifyWithCores(cores, files{"shop.py": pyMended, "test_shop.py": caseHeader + caseTotal + caseTax})
			expect(t, proof, event.Proven)
			if proof.Before != want {
				t.Errorf("before %+v, want %+v", proof.Before, want)
			}
		})
	}
}

func TestARunThatHadAHeadStartIsNotMadeAgain(t *testing.T) {
	t.Parallel()
	p := newProject(t, "python3", files{"shop.py": pyBuggy, "test_shop.py": caseHeader + caseNoTax})
	p.settings.Check = "python3 -m unittest discover"
	proof := p.verifyWithCores(2, files{"shop.py": pyMended, "test_shop.py": caseHeader + caseNoTax + caseTax})
	expect(t, proof, event.Proven)
	if p.runs("` on the old code") != 1 || p.runs("with the old tests on the new code") != 1 || proof.Before != (event.Counts{Passed: 1}) {
		t.Errorf("before %+v, after %q", proof.Before, p.steps)
	}
}

func TestAHeadStartStandsOnlyForTheUnitsThatTheCheckRuns(t *testing.T) {
	isUnit := memberOf([]string{"a", "b"})
	for _, c := range []struct {
		runner        string
		ahead, wanted []string
		want          bool
	}{
		{"maven", []string{"a", "b"}, []string{"a"}, true},
		{"maven", nil, []string{"a"}, true},
		{"maven", []string{"a"}, []string{"a", "b"}, false},
		{"maven", []string{"a", "b"}, nil, false},
		{"maven", []string{"a", "excluded"}, []string{"a"}, false},
		{"pytest", []string{"a", "excluded"}, []string{"a"}, true},
	} {
		ahead := job{check: runner.Check{Runner: c.runner}, selection: runner.Selection{Units: c.ahead}}
		if got := ahead.canStandFor(job{selection: runner.Selection{Units: c.wanted}}, isUnit); got != c.want {
			t.Errorf("got %t for %+v", got, c)
		}
	}
}
