package event

// These events belong to a loop whose lanes stay with their pull requests, or that stands by for new tasks.

// LaneAdopted gives a lane a change that no run of the loop made: that of a single run, or what a pull request now holds.
type LaneAdopted struct {
	Lane string `json:"lane"`
	// Base and Commit are the two ends of the change.
	Base   string `json:"base"`
	Commit string `json:"commit"`
	// LaneRun, if set, is the single run. Otherwise Commit is the head of the lane's pull request.
	LaneRun string `json:"lane_run,omitempty"`
	// Branch, if set, is the local one on which the lane works from now on.
	Branch string `json:"branch,omitempty"`
}

// LanePushing is stored before a pull request's branch is moved to Commit, which has the files of the lane's commit Of.
type LanePushing struct {
	Lane   string `json:"lane"`
	Of     string `json:"of"`
	Commit string `json:"commit"`
}

// LanePushed says that the pull request holds the lane's work, as that commit.
type LanePushed struct {
	Lane   string `json:"lane"`
	Commit string `json:"commit"`
}

// LaneWaiting says what a lane's pull request waits for.
type LaneWaiting struct {
	Lane   string `json:"lane"`
	Reason string `json:"reason"`
}

// DayBegan sets the budget of a loop that stands by: what it has spent on earlier days, and a day's more.
type DayBegan struct {
	// Day is in UTC.
	Day            string  `json:"day"`
	SpentBeforeUSD float64 `json:"spent_before_usd"`
}

// Type implements Body.
func (*LaneAdopted) Type() string { return "lane.adopted" }

// Type implements Body.
func (*LanePushing) Type() string { return "lane.pushing" }

// Type implements Body.
func (*LanePushed) Type() string { return "lane.pushed" }

// Type implements Body.
func (*LaneWaiting) Type() string { return "lane.waiting" }

// Type implements Body.
func (*DayBegan) Type() string { return "loop.day" }
