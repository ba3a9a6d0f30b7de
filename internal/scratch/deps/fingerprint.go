package deps

import "os"

// Fingerprint writes down the stamp of every file in the folders, but for caches, so that any install, patch or edit
// changes what is written.
func Fingerprint(root string, folders []Folder, write func(name string, s Stamp)) {
	var visit func(name string, info os.FileInfo)
	visit = func(name string, info os.FileInfo) {
		if !info.IsDir() {
			write(name, StampOf(info))
			return
		}
		entries, _ := os.ReadDir(onDisk(root, name))
		for _, d := range entries {
			if d.Name() == "__pycache__" || isNodeCache(d.Name()) {
				continue
			}
			if inner, err := d.Info(); err == nil {
				visit(name+"/"+d.Name(), inner)
			}
		}
	}
	for _, f := range folders {
		if info, err := os.Lstat(onDisk(root, f.Path)); err == nil {
			visit(f.Path, info)
		}
	}
}
