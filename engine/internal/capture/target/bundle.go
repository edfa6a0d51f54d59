package target

// Bundle is the files that came with a core, in a pack or another archive.
type Bundle struct {
	Folders []string // Of an ordinary archive: the whole, and those in it that hold binaries.

	// Of a pack:
	Sysroot  string            // It stands for all of the process's machine, so no path that the core names is opened on this one.
	Verified map[string]string // The binaries that are known to be the process's, by its paths for them.
	JITMaps  []string

	// Of a pack from a host that the user named:
	ByBuildID    string // A build-ID tree of the files that this machine had already.
	LocalSources bool
}
