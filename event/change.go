package event

// Change is one file that differs between two trees.
type Change struct {
	// Path is relative to the run's folder, with forward slashes.
	Path string `json:"path"`
	// Before and After are "MODE:OBJECT-ID" as git records them, or empty where the file does not exist.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Tracked is set when the user's repository tracks the file.
	Tracked bool `json:"tracked,omitempty"`
}
