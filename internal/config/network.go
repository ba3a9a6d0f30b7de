package config

// networkOption also notes that it was given, since a limit that was asked for must be enforced or refused.
func networkOption() Option {
	o := bind(Option{Key: "network", Default: "packages", Choices: networks, Usage: "whether commands reach nothing, package registries or everything: `off|packages|on`", protects: true},
		func(s *Settings) *string { return &s.Sandbox.Network }, parseNetwork, stricterOf(networks...))
	setValue := o.set
	o.set = func(s *Settings, text string) error {
		s.Sandbox.NetworkGiven = true
		return setValue(s, text)
	}
	return o
}
