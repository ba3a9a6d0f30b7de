package event

// bodies makes an empty body for each type's name.
var bodies = map[string]func() Body{
	"run.started":        func() Body { return new(RunStarted) },
	"run.resumed":        func() Body { return new(RunResumed) },
	"run.waiting":        func() Body { return new(RunWaiting) },
	"loop.held":          func() Body { return new(LoopHeld) },
	"run.moved":          func() Body { return new(RunMoved) },
	"run.queued":         func() Body { return new(RunQueued) },
	"run.ended":          func() Body { return new(RunEnded) },
	"run.escalated":      func() Body { return new(Escalated) },
	"project.described":  func() Body { return new(ProjectDescribed) },
	"baseline.run":       func() Body { return new(BaselineRun) },
	"attempts.started":   func() Body { return new(AttemptsStarted) },
	"attempt.reported":   func() Body { return new(AttemptReported) },
	"attempts.ranked":    func() Body { return new(AttemptsRanked) },
	"attempt.adopted":    func() Body { return new(AttemptAdopted) },
	"stage.entered":      func() Body { return new(StageEntered) },
	"stage.ended":        func() Body { return new(StageEnded) },
	"stage.flagged":      func() Body { return new(Flagged) },
	"model.described":    func() Body { return new(ModelDescribed) },
	"model.requested":    func() Body { return new(ModelRequested) },
	"model.replied":      func() Body { return new(ModelReplied) },
	"model.failed":       func() Body { return new(ModelFailed) },
	"model.switched":     func() Body { return new(ModelSwitched) },
	"wait.started":       func() Body { return new(WaitStarted) },
	"wait.ended":         func() Body { return new(WaitEnded) },
	"tool.started":       func() Body { return new(ToolStarted) },
	"tool.finished":      func() Body { return new(ToolFinished) },
	"note.added":         func() Body { return new(NoteAdded) },
	"region.written":     func() Body { return new(RegionWritten) },
	"context.opened":     func() Body { return new(ContextOpened) },
	"context.compacted":  func() Body { return new(ContextCompacted) },
	"question.asked":     func() Body { return new(QuestionAsked) },
	"question.answered":  func() Body { return new(QuestionAnswered) },
	"point.decided":      func() Body { return new(PointDecided) },
	"fanout.started":     func() Body { return new(FanOutStarted) },
	"fanout.ended":       func() Body { return new(FanOutEnded) },
	"worker.started":     func() Body { return new(WorkerStarted) },
	"worker.event":       func() Body { return new(WorkerEvent) },
	"worker.ended":       func() Body { return new(WorkerEnded) },
	"message.received":   func() Body { return new(MessageReceived) },
	"checkpoint":         func() Body { return new(Checkpoint) },
	"ignored.saved":      func() Body { return new(IgnoredSaved) },
	"proof.started":      func() Body { return new(ProofStarted) },
	"proof.finished":     func() Body { return new(ProofFinished) },
	"proof.accepted":     func() Body { return new(FindingAccepted) },
	"review.opened":      func() Body { return new(ReviewOpened) },
	"review.verdict":     func() Body { return new(VerdictGiven) },
	"review.finished":    func() Body { return new(ReviewFinished) },
	"worktree.committed": func() Body { return new(Committed) },
	"mcp.listed":         func() Body { return new(MCPListed) },
	"notice":             func() Body { return new(Notice) },
	"plan.given":         func() Body { return new(PlanGiven) },
	"decision.filed":     func() Body { return new(DecisionFiled) },
	"paths.claimed":      func() Body { return new(PathsClaimed) },
	"red.checked":        func() Body { return new(RedChecked) },
	"tutorial.run":       func() Body { return new(TutorialRun) },
	"loop.started":       func() Body { return new(LoopStarted) },
	"loop.resumed":       func() Body { return new(LoopResumed) },
	"loop.planning":      func() Body { return new(PlannerStarted) },
	"loop.planned":       func() Body { return new(LoopPlanned) },
	"lane.started":       func() Body { return new(LaneStarted) },
	"lane.claimed":       func() Body { return new(LaneClaimed) },
	"lane.approved":      func() Body { return new(LaneApproved) },
	"lane.handed_over":   func() Body { return new(LaneHandedOver) },
	"lane.merging":       func() Body { return new(LaneMerging) },
	"lane.published":     func() Body { return new(LanePublished) },
	"lane.adopted":       func() Body { return new(LaneAdopted) },
	"lane.pushing":       func() Body { return new(LanePushing) },
	"lane.pushed":        func() Body { return new(LanePushed) },
	"lane.waiting":       func() Body { return new(LaneWaiting) },
	"loop.day":           func() Body { return new(DayBegan) },
	"lane.ended":         func() Body { return new(LaneEnded) },
	"lane.decided":       func() Body { return new(LaneDecided) },
	"inbox.answered":     func() Body { return new(ItemAnswered) },
	"main.checked":       func() Body { return new(MainChecked) },
	"loop.released":      func() Body { return new(LoopReleased) },
	"loop.ended":         func() Body { return new(LoopEnded) },
	"agent.requested":    func() Body { return new(AgentRequested) },
	"agent.started":      func() Body { return new(AgentStarted) },
	"agent.session":      func() Body { return new(AgentSession) },
	"agent.turn":         func() Body { return new(TurnStarted) },
	"agent.delta":        func() Body { return new(TextDelta) },
	"agent.heartbeat":    func() Body { return new(Heartbeat) },
	"agent.plan":         func() Body { return new(PlanUpdated) },
	"agent.usage":        func() Body { return new(UsageReported) },
	"agent.quota":        func() Body { return new(QuotaObserved) },
	"agent.diagnostic":   func() Body { return new(Diagnostic) },
	"agent.silence":      func() Body { return new(SilenceNoticed) },
	"agent.interrupt":    func() Body { return new(InterruptRaised) },
	"agent.frame":        func() Body { return new(UnknownFrame) },
	"agent.ended":        func() Body { return new(AgentEnded) },
}

// Type implements Body.
func (*RunStarted) Type() string { return "run.started" }

// Type implements Body.
func (*RunResumed) Type() string { return "run.resumed" }

// Type implements Body.
func (*RunWaiting) Type() string { return "run.waiting" }

// Type implements Body.
func (*RunEnded) Type() string { return "run.ended" }

// Type implements Body.
func (*StageEntered) Type() string { return "stage.entered" }

// Type implements Body.
func (*StageEnded) Type() string { return "stage.ended" }

// Type implements Body.
func (*Flagged) Type() string { return "stage.flagged" }

// Type implements Body.
func (*ModelDescribed) Type() string { return "model.described" }

// Type implements Body.
func (*ModelRequested) Type() string { return "model.requested" }

// Type implements Body.
func (*ModelReplied) Type() string { return "model.replied" }

// Type implements Body.
func (*ModelFailed) Type() string { return "model.failed" }

// Type implements Body.
func (*ModelSwitched) Type() string { return "model.switched" }

// Type implements Body.
func (*WaitStarted) Type() string { return "wait.started" }

// Type implements Body.
func (*WaitEnded) Type() string { return "wait.ended" }

// Type implements Body.
func (*ToolStarted) Type() string { return "tool.started" }

// Type implements Body.
func (*ToolFinished) Type() string { return "tool.finished" }

// Type implements Body.
func (*NoteAdded) Type() string { return "note.added" }

// Type implements Body.
func (*RegionWritten) Type() string { return "region.written" }

// Type implements Body.
func (*ContextOpened) Type() string { return "context.opened" }

// Type implements Body.
func (*ContextCompacted) Type() string { return "context.compacted" }

// Type implements Body.
func (*QuestionAsked) Type() string { return "question.asked" }

// Type implements Body.
func (*QuestionAnswered) Type() string { return "question.answered" }

// Type implements Body.
func (*MessageReceived) Type() string { return "message.received" }

// Type implements Body.
func (*Checkpoint) Type() string { return "checkpoint" }

// Type implements Body.
func (*Notice) Type() string { return "notice" }

// Type implements Body.
func (*IgnoredSaved) Type() string { return "ignored.saved" }

// Type implements Body.
func (*ProofStarted) Type() string { return "proof.started" }

// Type implements Body.
func (*ProofFinished) Type() string { return "proof.finished" }

// Type implements Body.
func (*FindingAccepted) Type() string { return "proof.accepted" }

// Type implements Body.
func (*ReviewOpened) Type() string { return "review.opened" }

// Type implements Body.
func (*VerdictGiven) Type() string { return "review.verdict" }

// Type implements Body.
func (*ReviewFinished) Type() string { return "review.finished" }

// Type implements Body.
func (*Committed) Type() string { return "worktree.committed" }

// Type implements Body.
func (*AgentRequested) Type() string { return "agent.requested" }

// Type implements Body.
func (*AgentStarted) Type() string { return "agent.started" }

// Type implements Body.
func (*AgentSession) Type() string { return "agent.session" }

// Type implements Body.
func (*TurnStarted) Type() string { return "agent.turn" }

// Type implements Body.
func (*TextDelta) Type() string { return "agent.delta" }

// Type implements Body.
func (*Heartbeat) Type() string { return "agent.heartbeat" }

// Type implements Body.
func (*PlanUpdated) Type() string { return "agent.plan" }

// Type implements Body.
func (*UsageReported) Type() string { return "agent.usage" }

// Type implements Body.
func (*QuotaObserved) Type() string { return "agent.quota" }

// Type implements Body.
func (*Diagnostic) Type() string { return "agent.diagnostic" }

// Type implements Body.
func (*SilenceNoticed) Type() string { return "agent.silence" }

// Type implements Body.
func (*InterruptRaised) Type() string { return "agent.interrupt" }

// Type implements Body.
func (*UnknownFrame) Type() string { return "agent.frame" }

// Type implements Body.
func (*AgentEnded) Type() string { return "agent.ended" }
