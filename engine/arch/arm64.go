package arch

import (
	"debug/elf"
	"slices"

	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/base/number"
)

// ARM64 is little-endian AArch64.
var ARM64 = &Arch{
	Format:  binread.Format{WordSize: 8},
	Name:    "arm64",
	Machine: elf.EM_AARCH64, Multiarch: "aarch64-linux-gnu",
	PC: 32, SP: 31, FP: 29, Return: 30,
	Arguments: []Reg{0, 1, 2, 3, 4, 5, 6, 7},
	Registers: arm64Registers(),
	Sets:      []elf.NType{elf.NT_PRSTATUS, elf.NT_FPREGSET, SetARMTLS, SetSignatures, SetSVE, SetStreamingSVE},
	encodings: nil,

	CFAOffset: 0, ReturnSlot: 8, FrameRecord: RecordAtBottom, X86: false, Thumb: false, ARMIndex: false, PastTrap: false,
	CodeMask:   1<<48 - 1, // Where the core has no note to say more.
	LongDouble: number.Quad, LongDoubleSize: 16, X87: false, SignedChar: false,
	ScalarAlign: 16, VectorAlign: 16, TagMask: 0xff << 56, VirtualInAdjustment: true,

	TLS: TLS{Above: true, Gap: 16, VectorAt: 0, SelfPointer: false, pointer: func(r Registers) []byte { return r.Set(SetARMTLS) }},
	Relocations: Relocations{
		GlobalData: uint32(elf.R_AARCH64_GLOB_DAT),
		Absolute32: uint32(elf.R_AARCH64_ABS32), Absolute64: uint32(elf.R_AARCH64_ABS64),
		Relative32: uint32(elf.R_AARCH64_PREL32), Relative64: uint32(elf.R_AARCH64_PREL64),
	},
	Syscall: Syscall{
		Instructions: []string{"\x01\x00\x00\xd4"}, LoadNumber: "", // svc #0
		Result: 0, Arguments: []Reg{0, 1, 2, 3}, NumberAt: 8 * 8, Rewinds: true, Names: arm64Syscalls,
	},
	UserIDSize: 4,

	Trampolines: []Trampoline{
		{arm64Sigreturn, 0, 304},
		{arm64Sigreturn, 4, 304},
	},
	UContext: 176, SignalInfo: 0, floatState: 0,
}

// VG is the register of arm64 that holds the length of an SVE vector, in units of eight bytes.
const VG Reg = 46

// vectorGranules works VG out of a struct user_sve_header, or gives nil. The streaming set has more than that header only in its mode.
func (r Registers) vectorGranules() []byte {
	const headerSize, lengthAt = 16, 8
	set := r.Set(SetSVE)
	if streaming := r.Set(SetStreamingSVE); len(streaming) >= headerSize && r.Arch.Uint(streaming[:4]) > headerSize {
		set = streaming
	}
	if len(set) < headerSize {
		return nil
	}
	return r.Arch.Encode(r.Arch.Uint(set[lengthAt:][:2])/8, 8)
}

const arm64Sigreturn = "\x68\x11\x80\xd2\x01\x00\x00\xd4" // mov x8, #139; svc #0

// arm64Registers follows AADWARF64 for numbers, and user_pt_regs, user_fpsimd_state and sigcontext for places.
// Of v8 to v15, only the low halves are preserved.
func arm64Registers() []Register {
	general := func(name string, number Reg, preserved bool) Register {
		return Register{Name: name, Number: number, Size: 8, Preserved: preserved, set: elf.NT_PRSTATUS, offset: 8 * int(number), context: 8 + 8*int(number)}
	}
	return slices.Concat(
		[]Register{general("pc", 32, false), general("sp", 31, true)},
		bank(general("x", 0, false), 31, 8, 19, 30),
		[]Register{
			general("cpsr", 33, false),
			perThread(Register{Name: "tpidr", Number: 36, Size: 8, set: SetARMTLS, context: notInContext}),
			perThread(Register{Name: "vg", Number: VG, Size: 8, set: SetSVE, context: notInContext}),
		},
		bank(Register{Name: "v", Number: 64, Size: 16, Float: true, set: elf.NT_FPREGSET, context: 304}, 32, 16, 8, 16),
	)
}

const arm64Syscalls = `
io_setup io_destroy io_submit io_cancel io_getevents setxattr lsetxattr fsetxattr getxattr lgetxattr fgetxattr listxattr llistxattr
flistxattr removexattr lremovexattr fremovexattr getcwd lookup_dcookie eventfd2 epoll_create1 epoll_ctl epoll_pwait dup dup3 fcntl
inotify_init1 inotify_add_watch inotify_rm_watch ioctl ioprio_set ioprio_get flock mknodat mkdirat unlinkat symlinkat linkat renameat
umount2 mount pivot_root nfsservctl statfs fstatfs truncate ftruncate fallocate faccessat chdir fchdir chroot fchmod fchmodat fchownat
fchown openat close vhangup pipe2 quotactl getdents64 lseek read write readv writev pread64 pwrite64 preadv pwritev sendfile pselect6 ppoll
signalfd4 vmsplice splice tee readlinkat newfstatat fstat sync fsync fdatasync sync_file_range timerfd_create timerfd_settime
timerfd_gettime utimensat acct capget capset personality exit exit_group waitid set_tid_address unshare futex set_robust_list
get_robust_list nanosleep getitimer setitimer kexec_load init_module delete_module timer_create timer_gettime timer_getoverrun timer_settime
timer_delete clock_settime clock_gettime clock_getres clock_nanosleep syslog ptrace sched_setparam sched_setscheduler sched_getscheduler
sched_getparam sched_setaffinity sched_getaffinity sched_yield sched_get_priority_max sched_get_priority_min sched_rr_get_interval
restart_syscall kill tkill tgkill sigaltstack rt_sigsuspend rt_sigaction rt_sigprocmask rt_sigpending rt_sigtimedwait rt_sigqueueinfo
rt_sigreturn setpriority getpriority reboot setregid setgid setreuid setuid setresuid getresuid setresgid getresgid setfsuid setfsgid times
setpgid getpgid getsid setsid getgroups setgroups uname sethostname setdomainname getrlimit setrlimit getrusage umask prctl getcpu
gettimeofday settimeofday adjtimex getpid getppid getuid geteuid getgid getegid gettid sysinfo mq_open mq_unlink mq_timedsend
mq_timedreceive mq_notify mq_getsetattr msgget msgctl msgrcv msgsnd semget semctl semtimedop semop shmget shmctl shmat shmdt socket
socketpair bind listen accept connect getsockname getpeername sendto recvfrom setsockopt getsockopt shutdown sendmsg recvmsg readahead brk
munmap mremap add_key request_key keyctl clone execve mmap fadvise64 swapon swapoff mprotect msync mlock munlock mlockall munlockall mincore
madvise remap_file_pages mbind get_mempolicy set_mempolicy migrate_pages move_pages rt_tgsigqueueinfo perf_event_open accept4 recvmmsg
arch_specific_syscall - - - - - - - - - - - - - - - wait4 prlimit64 fanotify_init fanotify_mark name_to_handle_at open_by_handle_at
clock_adjtime syncfs setns sendmmsg process_vm_readv process_vm_writev kcmp finit_module sched_setattr sched_getattr renameat2 seccomp
getrandom memfd_create bpf execveat userfaultfd membarrier mlock2 copy_file_range preadv2 pwritev2 pkey_mprotect pkey_alloc pkey_free statx
io_pgetevents rseq kexec_file_load - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - -
- - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - -
- - - - - - pidfd_send_signal io_uring_setup io_uring_enter io_uring_register open_tree move_mount fsopen fsconfig fsmount fspick pidfd_open
clone3 close_range openat2 pidfd_getfd faccessat2 process_madvise epoll_pwait2 mount_setattr quotactl_fd landlock_create_ruleset
landlock_add_rule landlock_restrict_self memfd_secret process_mrelease futex_waitv set_mempolicy_home_node cachestat fchmodat2
map_shadow_stack futex_wake futex_wait futex_requeue statmount listmount lsm_get_self_attr lsm_set_self_attr lsm_list_modules mseal
setxattrat getxattrat listxattrat removexattrat open_tree_attr file_getattr file_setattr listns rseq_slice_yield`
