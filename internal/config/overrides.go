package config

import (
	"fmt"
	"maps"
	"slices"
)

// With returns the settings with more overrides, each by its option's key and as it would be typed.
func (s Settings) With(overrides map[string]string) (Settings, error) {
	all := map[string]string{}
	maps.Copy(all, s.Overrides)
	s.Overrides = all
	options := Options()
	for _, key := range slices.Sorted(maps.Keys(overrides)) {
		at := slices.IndexFunc(options, func(o Option) bool { return o.Key == key })
		if at < 0 || options[at].List {
			return s, fmt.Errorf("%s is no setting that one value can replace", key)
		}
		if err := options[at].set(&s, overrides[key]); err != nil {
			return s, fmt.Errorf("%s: %w", key, err)
		}
		s.Overrides[key] = overrides[key]
	}
	return s, nil
}

// Unattended returns the settings for work that nobody sits at: it waits for a provider's quota, unless an override says otherwise.
func (s Settings) Unattended() Settings {
	if _, overridden := s.Overrides["wait_for_quota"]; !overridden {
		s.WaitForQuota = true
	}
	return s
}
