package ecosystem

// Installer provides the packages that an ecosystem's projects depend on.
type Installer interface{}
