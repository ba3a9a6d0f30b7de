package sandbox

// This file has the Overlaid mounts whose writes outlast the Box. Their Layers is a folder of the caller's:
//
//	err := mount.MakeLayers()            // before the Box is opened
//	// ... write to mount.Patches(), before its first command ...
//	if mount.WasWritten(isCache) { ... mount.LinkWrites(copy) ... }
//
// Once that folder has been moved or removed, a sandbox that starts anew goes without the mount.

// CanLayer reports whether a Mount of source may have its Layers below the folder parent.
func (c *Confiner) CanLayer(source, parent string) bool {
	return c.Kind() == Namespaces && canCopyUp(source) && c.canOverlayInto(source, parent)
}

// MakeLayers makes the folder Layers.
func (m Mount) MakeLayers() error { return prepareOverlay(m.rule()) }
