package event

// ProjectDescribed holds what the models are told of the project: its files, git, the checks and the sandbox.
type ProjectDescribed struct {
	Text string `json:"text"`
}

// BaselineRun says in one sentence what a check that works gave on the code as it was at the start.
type BaselineRun struct {
	Text string `json:"text"`
}

// Type implements Body.
func (*ProjectDescribed) Type() string { return "project.described" }

// Type implements Body.
func (*BaselineRun) Type() string { return "baseline.run" }
