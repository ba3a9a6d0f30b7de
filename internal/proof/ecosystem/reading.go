package ecosystem

// Reader reads an ecosystem's source files and the user's settings for its tools.
type Reader interface{}
