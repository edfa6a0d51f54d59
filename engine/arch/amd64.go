package arch

import (
	"debug/elf"
	"slices"

	"cairn/engine/internal/base/binread"
	"cairn/engine/internal/base/number"
)

// AMD64 is x86-64.
var AMD64 = &Arch{
	Format:  binread.Format{WordSize: 8},
	Name:    "amd64",
	Machine: elf.EM_X86_64, Multiarch: "x86_64-linux-gnu",
	PC: 16, SP: 7, FP: 6, Return: 16,
	Arguments: []Reg{5, 4, 1, 2, 8, 9},
	Registers: amd64Registers(),
	Sets:      []elf.NType{elf.NT_PRSTATUS, elf.NT_FPREGSET},
	encodings: []Reg{0, 2, 1, 3, 7, 6, 4, 5},

	CFAOffset: 0, ReturnSlot: 8, FrameRecord: RecordAtTop, CodeMask: 1<<64 - 1, X86: true, Thumb: false, ARMIndex: false, PastTrap: true,
	LongDouble: number.Extended, LongDoubleSize: 16, X87: true, SignedChar: true,
	ScalarAlign: 16, VectorAlign: 64, TagMask: 0, VirtualInAdjustment: false,

	TLS: TLS{Above: false, Gap: 0, VectorAt: 8, SelfPointer: true, pointer: func(r Registers) []byte { return r.named("fs_base") }},
	Relocations: Relocations{
		GlobalData: uint32(elf.R_X86_64_GLOB_DAT),
		Absolute32: uint32(elf.R_X86_64_32), Absolute64: uint32(elf.R_X86_64_64),
		Relative32: uint32(elf.R_X86_64_PC32), Relative64: uint32(elf.R_X86_64_PC64),
	},
	Syscall: Syscall{
		Instructions: []string{"\x0f\x05"}, LoadNumber: "\xb8", // syscall; mov $number, %eax
		Result: 0, Arguments: []Reg{5, 4, 1, 10}, NumberAt: 15 * 8, Rewinds: false, Names: amd64Syscalls,
	},
	UserIDSize: 4,

	Trampolines: []Trampoline{
		{amd64Sigreturn, 0, 40},
		{amd64Sigreturn, 7, 40},
	},
	UContext: 40, SignalInfo: 304, floatState: 184,
}

const amd64Sigreturn = "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05" // mov $15, %rax; syscall

// amd64Registers follows the psABI for numbers, and user_regs_struct, sigcontext and FXSAVE for places.
func amd64Registers() []Register {
	general := func(name string, number Reg, slot, contextSlot int, preserved bool) Register {
		return Register{Name: name, Number: number, Size: 8, Preserved: preserved, set: elf.NT_PRSTATUS, offset: 8 * slot, context: max(8*contextSlot, notInContext)}
	}
	return slices.Concat(
		[]Register{
			general("rip", 16, 16, 16, false), general("rsp", 7, 19, 15, true), general("rbp", 6, 4, 10, true),
			general("rax", 0, 10, 13, false), general("rbx", 3, 5, 11, true), general("rcx", 2, 11, 14, false),
			general("rdx", 1, 12, 12, false), general("rsi", 4, 13, 9, false), general("rdi", 5, 14, 8, false),
			general("r8", 8, 9, 0, false), general("r9", 9, 8, 1, false), general("r10", 10, 7, 2, false),
			general("r11", 11, 6, 3, false), general("r12", 12, 3, 4, true), general("r13", 13, 2, 5, true),
			general("r14", 14, 1, 6, true), general("r15", 15, 0, 7, true), general("eflags", 49, 18, 17, false),
			perThread(general("fs_base", 58, 21, notInContext, true)), perThread(general("gs_base", 59, 22, notInContext, true)),
		},
		bank(Register{Name: "xmm", Number: 17, Size: 16, Float: true, set: elf.NT_FPREGSET, offset: 160, context: 160}, 16, 16, 0, 0),
		bank(Register{Name: "st", Number: 33, Size: 10, Float: true, set: elf.NT_FPREGSET, offset: 32, context: 32}, 8, 16, 0, 0),
	)
}

const amd64Syscalls = `
read write open close stat fstat lstat poll lseek mmap mprotect munmap brk rt_sigaction rt_sigprocmask rt_sigreturn ioctl pread64 pwrite64
readv writev access pipe select sched_yield mremap msync mincore madvise shmget shmat shmctl dup dup2 pause nanosleep getitimer alarm
setitimer getpid sendfile socket connect accept sendto recvfrom sendmsg recvmsg shutdown bind listen getsockname getpeername socketpair
setsockopt getsockopt clone fork vfork execve exit wait4 kill uname semget semop semctl shmdt msgget msgsnd msgrcv msgctl fcntl flock fsync
fdatasync truncate ftruncate getdents getcwd chdir fchdir rename mkdir rmdir creat link unlink symlink readlink chmod fchmod chown fchown
lchown umask gettimeofday getrlimit getrusage sysinfo times ptrace getuid syslog getgid setuid setgid geteuid getegid setpgid getppid
getpgrp setsid setreuid setregid getgroups setgroups setresuid getresuid setresgid getresgid getpgid setfsuid setfsgid getsid capget capset
rt_sigpending rt_sigtimedwait rt_sigqueueinfo rt_sigsuspend sigaltstack utime mknod uselib personality ustat statfs fstatfs sysfs
getpriority setpriority sched_setparam sched_getparam sched_setscheduler sched_getscheduler sched_get_priority_max sched_get_priority_min
sched_rr_get_interval mlock munlock mlockall munlockall vhangup modify_ldt pivot_root _sysctl prctl arch_prctl adjtimex setrlimit chroot
sync acct settimeofday mount umount2 swapon swapoff reboot sethostname setdomainname iopl ioperm create_module init_module delete_module
get_kernel_syms query_module quotactl nfsservctl getpmsg putpmsg afs_syscall tuxcall security gettid readahead setxattr lsetxattr fsetxattr
getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr removexattr lremovexattr fremovexattr tkill time futex sched_setaffinity
sched_getaffinity set_thread_area io_setup io_destroy io_getevents io_submit io_cancel get_thread_area lookup_dcookie epoll_create
epoll_ctl_old epoll_wait_old remap_file_pages getdents64 set_tid_address restart_syscall semtimedop fadvise64 timer_create timer_settime
timer_gettime timer_getoverrun timer_delete clock_settime clock_gettime clock_getres clock_nanosleep exit_group epoll_wait epoll_ctl tgkill
utimes vserver mbind set_mempolicy get_mempolicy mq_open mq_unlink mq_timedsend mq_timedreceive mq_notify mq_getsetattr kexec_load waitid
add_key request_key keyctl ioprio_set ioprio_get inotify_init inotify_add_watch inotify_rm_watch migrate_pages openat mkdirat mknodat
fchownat futimesat newfstatat unlinkat renameat linkat symlinkat readlinkat fchmodat faccessat pselect6 ppoll unshare set_robust_list
get_robust_list splice tee sync_file_range vmsplice move_pages utimensat epoll_pwait signalfd timerfd_create eventfd fallocate
timerfd_settime timerfd_gettime accept4 signalfd4 eventfd2 epoll_create1 dup3 pipe2 inotify_init1 preadv pwritev rt_tgsigqueueinfo
perf_event_open recvmmsg fanotify_init fanotify_mark prlimit64 name_to_handle_at open_by_handle_at clock_adjtime syncfs sendmmsg setns
getcpu process_vm_readv process_vm_writev kcmp finit_module sched_setattr sched_getattr renameat2 seccomp getrandom memfd_create
kexec_file_load bpf execveat userfaultfd membarrier mlock2 copy_file_range preadv2 pwritev2 pkey_mprotect pkey_alloc pkey_free statx
io_pgetevents rseq uretprobe uprobe - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - -
- - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - - pidfd_send_signal io_uring_setup io_uring_enter io_uring_register
open_tree move_mount fsopen fsconfig fsmount fspick pidfd_open clone3 close_range openat2 pidfd_getfd faccessat2 process_madvise
epoll_pwait2 mount_setattr quotactl_fd landlock_create_ruleset landlock_add_rule landlock_restrict_self memfd_secret process_mrelease
futex_waitv set_mempolicy_home_node cachestat fchmodat2 map_shadow_stack futex_wake futex_wait futex_requeue statmount listmount
lsm_get_self_attr lsm_set_self_attr lsm_list_modules mseal setxattrat getxattrat listxattrat removexattrat open_tree_attr file_getattr
file_setattr listns rseq_slice_yield`
