package disk

// Room is CheckSpace.
func Room(dirs ...string) error { return CheckSpace(dirs...) }
