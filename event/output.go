package event

// Output is the answer that a stage submitted for the run.
type Output struct {
	Content string `json:"content"`
	// Artifacts are the files that go with it, from the run's folder. Each existed when it was submitted.
	Artifacts []string `json:"artifacts,omitempty"`
}
