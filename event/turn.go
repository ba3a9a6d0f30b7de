package event

// Purpose says what a model request is for.
type Purpose string

// The purposes. Only ForWork counts as an iteration.
const (
	ForWork    Purpose = "work"
	ForRouting Purpose = "routing"
	// ForClosing lets a capped visit fill its required regions.
	ForClosing Purpose = "closing"
	ForSummary Purpose = "summary"
)

// ModelDescribed records a model's limits and its price on this day.
type ModelDescribed struct {
	Model ModelInfo `json:"model"`
}

// ModelRequested is stored before a request is sent.
type ModelRequested struct {
	Model     string  `json:"model"`
	Purpose   Purpose `json:"purpose"`
	MaxOutput int     `json:"max_output"`
	// InputTokens and InputUSD are estimates. They count against the budget if the real figures never arrive.
	InputTokens int     `json:"input_tokens"`
	InputUSD    float64 `json:"input_usd"`
	// Job names the summary asked for.
	Job string `json:"job,omitempty"`
}

// ModelReplied holds a whole reply.
type ModelReplied struct {
	Model   string  `json:"model"`
	Purpose Purpose `json:"purpose"`
	Message Message `json:"message"`
	Stop    Stop    `json:"stop"`
	Detail  string  `json:"detail,omitempty"`
	// Usage and CostUSD are nil when they are not known.
	Usage   *Usage   `json:"usage"`
	CostUSD *float64 `json:"cost_usd"`
	// AssumedUSD is what counts against the budget when CostUSD is nil.
	AssumedUSD float64 `json:"assumed_usd,omitempty"`
}

// ModelFailed is an attempt that gave no reply.
type ModelFailed struct {
	Model   string  `json:"model"`
	Purpose Purpose `json:"purpose"`
	Fault   Fault   `json:"fault"`
	Error   string  `json:"error"`
	// RetrySeconds is the wait that the server asked for.
	RetrySeconds float64 `json:"retry_seconds,omitempty"`
	// Window is the smaller window that an overflow taught.
	Window int `json:"window,omitempty"`
	// MaxOutput is the output limit to ask again with: for this request if Window is set, and otherwise for all to that model.
	MaxOutput int      `json:"max_output,omitempty"`
	Usage     *Usage   `json:"usage,omitempty"`
	CostUSD   *float64 `json:"cost_usd,omitempty"`
	// AssumedUSD is as in ModelReplied.
	AssumedUSD float64 `json:"assumed_usd,omitempty"`
	// Unmetered is set when the attempt may have been billed but gave no usage.
	Unmetered bool `json:"unmetered,omitempty"`
}

// ModelSwitched gives up on one model for another.
type ModelSwitched struct {
	From    string  `json:"from"`
	To      string  `json:"to"`
	Purpose Purpose `json:"purpose"`
	Fault   Fault   `json:"fault"`
}

// ToolStarted is stored before a call runs.
type ToolStarted struct {
	Call Call `json:"call"`
	// Subject is the main argument of an agent CLI's call, such as its command or path.
	Subject string `json:"subject,omitempty"`
}

// ToolFinished holds a call's result as the model sees it.
type ToolFinished struct {
	Result
	// Region is the result's label.
	Region string `json:"region"`
	Path   string `json:"path,omitempty"`
	// Digest identifies the content of Path that the model now knows.
	Digest string `json:"digest,omitempty"`
	// Digests does the same for each of several files.
	Digests map[string]string `json:"digests,omitempty"`
	// Output is what the call submitted.
	Output   *Output `json:"output,omitempty"`
	ExitCode *int    `json:"exit_code,omitempty"`
	// Images are the pictures in the result that the model is shown.
	Images []Image `json:"images,omitempty"`
	// Denied is set when a permission, and not the tool, said no.
	Denied bool `json:"denied,omitempty"`
	// Touched is set when files may have changed.
	Touched bool `json:"touched,omitempty"`
}

// NoteKind says why the runtime spoke to the model.
type NoteKind string

// The kinds of note.
const (
	NoteInstructions NoteKind = "instructions"
	NoteMessage      NoteKind = "message"
	NoteAnswer       NoteKind = "answer"
	NoteIdle         NoteKind = "idle"
	NotePoint        NoteKind = "point"
	NoteSplit        NoteKind = "split"
	NoteSpoiled      NoteKind = "spoiled_reply"
	NoteRequired     NoteKind = "required_region"
	NoteClosing      NoteKind = "closing"
	NoteRepeating    NoteKind = "repeating"
	NoteRouting      NoteKind = "routing"
	NoteGate         NoteKind = "gate"
	NoteUnchanged    NoteKind = "unchanged"
	NoteReport       NoteKind = "report"
	NoteProof        NoteKind = "proof"
	NoteBaseline     NoteKind = "baseline"
	NoteNews         NoteKind = "news"
	NoteMended       NoteKind = "mended"
	NoteVerdict      NoteKind = "verdict"
	NoteMoved        NoteKind = "moved"
	NoteAdopted      NoteKind = "adopted"
	NoteUndone       NoteKind = "undone"
	NotePlan         NoteKind = "plan"
	NoteLane         NoteKind = "lane_rule"
	NoteFlood        NoteKind = "flood"
	NoteHypothesis   NoteKind = "hypothesis"
	NoteStrength     NoteKind = "strength"
)

// NoteAdded appends a user message to the conversation.
type NoteAdded struct {
	Kind NoteKind `json:"kind"`
	// Region keeps the text once the message itself has been dropped.
	Region string `json:"region,omitempty"`
	Text   string `json:"text"`
}

// Source says what wrote to a region.
type Source string

// The writers of regions.
const (
	FromSeed  Source = "seed"
	FromTool  Source = "tool"
	FromReply Source = "reply"
)

// RegionWritten adds an entry to a region, or replaces all its entries.
type RegionWritten struct {
	Region  string `json:"region"`
	Source  Source `json:"source"`
	Text    string `json:"text"`
	Replace bool   `json:"replace,omitempty"`
	// Files are those that a seed was read from.
	Files []string `json:"files,omitempty"`
}

// ContextOpened starts a new prefix and drops nothing but reasoning. Requests
// keep this system text and these tools until the next one.
type ContextOpened struct {
	Model  string     `json:"model"`
	System string     `json:"system"`
	Tools  []ToolSpec `json:"tools,omitempty"`
	// Progress reminds the model of where the work stands.
	Progress string `json:"progress,omitempty"`
}

// ContextCompacted starts a new, shorter prefix. Turns and entries are named by the Seq that added them.
type ContextCompacted struct {
	Reason      string    `json:"reason"`
	DropTurns   []int64   `json:"drop_turns,omitempty"`
	DropEntries []int64   `json:"drop_entries,omitempty"`
	Summaries   []Summary `json:"summaries,omitempty"`
	// ClipResults, if not 0, is the most bytes that a surviving tool result keeps.
	ClipResults int    `json:"clip_results,omitempty"`
	Progress    string `json:"progress,omitempty"`
}

// Summary stands in for dropped content. It takes the id of one entry or turn that it replaces.
type Summary struct {
	ID     int64  `json:"id"`
	Region string `json:"region"`
	Text   string `json:"text"`
}
