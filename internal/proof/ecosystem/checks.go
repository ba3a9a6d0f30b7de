package ecosystem

// Checker finds and runs an ecosystem's checks.
type Checker interface{}
