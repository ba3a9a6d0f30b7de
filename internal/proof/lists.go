package proof

import (
	"slices"
)

// filter returns the items to keep in a new list, which is nil if there are none.
func filter[T any](list []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range list {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// nonNil turns a nil list into an empty one. Nil would be written as null, and elsewhere stands for "everything" or
// "absent".
func nonNil[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

func sortedSet(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }

func firstNonEmpty(lists ...[]*file) []*file {
	for _, list := range lists {
		if len(list) > 0 {
			return list
		}
	}
	return nil
}

// memberOf returns a test for membership in a sorted list.
func memberOf(sorted []string) func(string) bool {
	return func(name string) bool {
		_, found := slices.BinarySearch(sorted, name)
		return found
	}
}
