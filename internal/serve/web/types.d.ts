// What the page reads of the server's JSON. The Go package event documents each field.

type Child = Node | string | number | false | null | undefined | Child[];
type Attributes = Record<string, string | number | boolean | undefined | ((event: any) => unknown)>;
type Tone = "good" | "bad" | "warn" | "busy" | "plain";

interface Usage { input: number; cache_read: number; cache_write: number; output: number }
interface Counts { passed: number; failed: number; skipped: number }
interface Place { file?: string; line?: number }
interface Finding extends Place { kind: string; test?: string; message: string; detail?: string; reaches?: boolean; accepted?: { by: string; reason: string } }
interface Check { kind: string; command: string; dir: string; by_test: boolean; not_compared?: string }
interface Gap { kind: string; file: string; line: number; end_line: number; message: string }
interface Strength {
  unmeasured?: string; out_of_time?: boolean; lines: number; reached: number; breakages: number; noticed: number;
  functions: number; judged: number; gaps?: Gap[];
}
interface Proof {
  verdict: string; tree: string; before: Counts; after: Counts; scope: string; seconds: number;
  findings: Finding[] | null; proving: string[] | null; checks: Check[] | null; notes?: string[]; strength?: Strength;
}
interface ReviewComment extends Place { severity: string; note: string }
interface Review { verdict: string; summary: string; findings: ReviewComment[] | null; tree: string; model: string; round: number }
interface Question { kind: string; prompt: string; options?: string[]; document?: string; item?: string }
interface Spend { day: string; model: string; purpose: string; calls: number; usage: Usage; cost_usd: number | null; assumed_usd?: number; unmetered?: number }
interface Flag { flag: string; stage: string; subject?: string; kept?: string }

interface Attempt { run: string; status: string; reason?: string; verdict?: string; spending: Spend[]; rivals?: { passed: number; failed: number }[] }
interface Receipt {
  run: string; task: string; blueprint: string; status: string; cause?: string; reason: string;
  summary: string; contradicted?: boolean; output?: { content: string; artifacts?: string[] };
  stages: string[]; files: string[]; tree?: string; undone?: boolean;
  proof: Proof | null; review: Review | null; question?: Question; due?: string;
  changed_by_others?: string[]; mixed?: string[]; flags?: Flag[];
  usage: Usage; cost_usd: number | null; max_cost_usd: number; cost_note?: string; usage_incomplete?: boolean; spending: Spend[];
  sandbox: string; sandbox_gaps?: string[]; worktree?: { branch: string; commit?: string };
  attempts?: Attempt[]; why_best?: string; escalation?: { from: string; to: string; why: string };
  loop?: string; lane?: string; turns: number; started: string; seconds: number;
  display: { trust: string; seconds: number; if_unanswered?: string; resume?: ResumeOffer; landing?: LandOffer };
}
interface ResumeOffer { spent?: "budget" | "token_limit"; spent_usd: number; most_usd: number; can_raise: boolean }
interface LandOffer { modes: string[]; loop?: LoopReport; holds?: boolean }

interface Edge { to: string; condition: string; proof: boolean }
interface Stage { name: string; fresh: boolean; edges: Edge[] }
interface ContextSample { request: number; stage: string; window: number; regions: Record<string, number> | null }
interface Outline { entry: string; stages: Stage[]; context: ContextSample[] }
interface Change { diff: string; cut: boolean }

/** An event's other fields depend on its type, and later releases add both. */
interface RunEvent { type: string; seq: number; time: string; [field: string]: any }

interface Lane {
  id: string; title: string; status: string; branch: string; run: string; pr_url?: string; cause?: string; reason?: string;
  stage?: string; proof?: string; review?: string; concern?: string; cost_usd: number | null;
  proof_outdated?: boolean; review_outdated?: boolean; stacked_on?: string[];
  caveats?: string[]; minor_findings?: { severity: string; note: string; file?: string; line?: number }[];
}
interface Decision { question: string; context: string; options: { name: string; consequence: string }[]; recommendation: string; reason: string; undo: string }
interface InboxItem { id: string; lane: string; filed: string; cause: string; reason?: string; decision?: Decision; decided?: boolean; closed?: boolean }
interface Trace { requirement: string; done: boolean; tasks: string[] | null; tests: string[] | null }
interface LoopReport {
  loop: string; status: string; lanes: Lane[]; inbox: InboxItem[]; requirements?: Trace[];
  main: string; merge: string; cost_usd: number | null; assumed_usd?: number; max_cost_usd: number; ceiling_usd?: number; started: string;
  display: { standing: string; obstacle?: string; tally: string; lanes: Record<string, string>; hears: string[]; resume?: ResumeOffer };
}

interface Info { version: string; dir: string; blueprints: { name: string; description: string }[]; model: string; max_cost_usd: number; loop_ceiling_usd: number; lanes: number; merge: string }

// The page's own shapes.

type Field = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;
interface Choice { label: string; answer: string; detail?: string; primary?: boolean }
interface ReplyOptions { choices?: Choice[]; label?: string; text?: string; verb?: string; extra?: Child }

/** Something that waits for a person. */
interface Card { key: string; draw(): HTMLElement }

/** A line of the transcript. */
interface Entry {
  seq: number; time: string; worker: string;
  kind: "stage" | "person" | "model" | "tool" | "note" | "mark";
  title: string; text: string; tone: Tone;
  /** The tab that says more. */
  tab?: string;
  args?: Record<string, unknown>; result?: string; outcome?: string;
}

interface PatchRow { kind: "hunk" | "same" | "added" | "removed" | "remark"; text: string; old?: number; now?: number }
interface PatchFile { path: string; remarks: string[]; added: number; removed: number; rows: PatchRow[] }

/** A finding or a gap, as the diff shows it. */
interface Remark extends Place {
  noun: "finding" | "gap"; label: string; tone: Tone; text: string;
  /** The last of the lines, from line on, in which a fault would go unseen. */
  unguardedTo?: number;
}

/** Where the run view gets what is dear to work out: from a server, or from the file itself. */
interface RunSource { outline(): Promise<Outline>; change(): Promise<Change> }

/** One with go stays while the address changes within it. */
interface View { node: HTMLElement; go?(rest: string, query: URLSearchParams): void }
