package tool

// RunProof names the tool with which an author has its change proved. The engine answers it.
const RunProof = "run_proof"

var runProofTool = Definition{
	Name:        RunProof,
	Description: "Run the checks that your change affects, as tenon will judge them. It ends your background processes.",
}
