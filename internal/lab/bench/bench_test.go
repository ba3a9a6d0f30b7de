package bench

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tenon/tenon/internal/lab/bench/actor"
	"github.com/tenon/tenon/internal/lab/bench/script"
)

func TestJitterFollowsTheSeedAndStaysWithinAFifth(t *testing.T) {
	thinks := func(seed int64, index int) (times []time.Duration) {
		s := newSession(&driver{Options: Options{Seed: seed, ThinkScale: 0.5}}, index)
		for range 1000 {
			times = append(times, s.thinkTime(2*time.Second))
		}
		return times
	}
	first := thinks(1, 0)
	if !slices.Equal(first, thinks(1, 0)) || slices.Equal(first, thinks(2, 0)) || slices.Equal(first, thinks(1, 1)) {
		t.Error("the jitter must depend on the seed and the session, and on nothing else")
	}
	if least, most := slices.Min(first).Milliseconds(), slices.Max(first).Milliseconds(); least/10 != 80 || most/10 != 119 {
		t.Errorf("thinks run from %d to %d ms", least, most)
	}
}

func TestPercentilesAreByNearestRank(t *testing.T) {
	s := series{failures: 2}
	for ms := 20; ms > 0; ms-- {
		s.times = append(s.times, time.Duration(ms)*time.Millisecond)
	}
	if got, want := s.row("a"), (Row{"a", 22, 2, 10, 18, 20, 20}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOtherSystemsRefuseWhatTheyCannotDo(t *testing.T) {
	plain := &script.Script{}
	twins := &script.Script{Steps: []script.Step{{Ops: []actor.Op{{Kind: actor.Ingest, Key: "a"}, {Kind: actor.WriteDisk, Key: "A"}}}}}
	for _, c := range []struct {
		system string
		Options
		want string
	}{
		{"linux", Options{Script: twins, Mode: Suspend, ActorMemory: 1}, ""},
		{"darwin", Options{Script: plain, Mode: Pause}, ""},
		{"darwin", Options{Script: plain, Mode: Suspend}, "use --mode pause or none"},
		{"darwin", Options{Script: plain, Mode: None, ActorMemory: 1}, "--actor-memory needs Linux"},
		{"darwin", Options{Script: twins, Mode: None}, "may be one file"},
		{"windows", Options{Script: plain, Mode: None}, ""},
		{"windows", Options{Script: plain, Mode: Pause}, "use --mode none"},
	} {
		if err := c.checkSystem(c.system); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s, %s: got %v, want %q", c.system, c.Mode, err, c.want)
		}
	}
}
