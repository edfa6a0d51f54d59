package live

// SyscallNamer gives the names of an architecture's system calls.
var SyscallNamer = syscallNamer
