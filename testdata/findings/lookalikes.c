/* Fails in ways that look like others. The first argument names the way. */
#define _GNU_SOURCE
#include <assert.h>
#include <fenv.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#define KEPT __attribute__((noinline, used))
struct header { long magic, size; char name[64]; };
volatile long sink;
volatile double no_weight;
void *volatile nothing, *volatile failed = MAP_FAILED;
void (*volatile hook)(void);
const int limits[4] = {1, 2, 3, 4};
sigjmp_buf recovery;

KEPT void note(long value) { sink = value; }
KEPT int element(int *array, long index) { return array[index]; }
KEPT char letter(char *text, long index) { return text[index]; }
KEPT long size_of(struct header *header) { return header->size; }
KEPT long name_length(struct header *header) { long length = strlen(header->name); note(length); return length + header->size; }
KEPT long first(long *number) { return *number; }
KEPT void set_limit(long index) { ((volatile int *)limits)[index] = 0; }
KEPT void hand_on(void) { hook(); }
KEPT void check(int balance, int count) {
    assert(balance >= 0);
    assert(count > 0);
}
KEPT void recover(int number) { siglongjmp(recovery, number); }
KEPT void give_up(void) { abort(); }
KEPT void free_local(void) { long local[4] = {0}; void *volatile block = local + 2; free(block); note(0); }
KEPT void fill(void) { char buffer[32 << 20]; static char *volatile at; at = buffer; *at = 1; note(*at); }
KEPT long descend(long depth) { if (depth) note(descend(depth - 1)); else fill(); return sink; }
KEPT long endless(long depth) { note(endless(depth + 1)); return sink; }
KEPT void *overflow(void *unused) { note(endless(0)); return unused; }
KEPT void *underrun(void *unused) { char buffer[8]; for (volatile char *volatile at = buffer;; at -= 512) sink = *at; return unused; }
KEPT void __own_helper(int *number) { *number = 1; }
KEPT void rust_own_helper(int *number) { *number = 2; }

/* Few machines can raise some of the kernel's records, but a thread may send itself any. */
KEPT void pretend(int number, int code, void *addr) {
    siginfo_t info = {.si_signo = number, .si_code = code};
    info.si_addr = addr;
    note(syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), number, &info));
}

KEPT void forbid(int call, unsigned action) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, call, 0, 1),
        BPF_STMT(BPF_RET, action), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, steps});
}

/* A guard lies within its stack's mapping, as the newest glibc has it, where the kernel can do that (6.13). */
static void in_fiber(void) {
    enum { GUARD_INSTALL = 102, SIZE = 1 << 17 };
    static ucontext_t fiber;
    char *stack = mmap(0, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (madvise(stack, 4096, GUARD_INSTALL)) mprotect(stack, 4096, PROT_NONE);
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = SIZE};
    makecontext(&fiber, (void (*)(void))overflow, 0);
    setcontext(&fiber);
}

static void in_small_thread(void *(*run)(void *)) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 48 << 10);
    pthread_create(&thread, &attributes, run, 0);
    pthread_join(thread, 0);
}

int main(int count, char **arguments) {
#define WHEN(name) if (!strcmp(arguments[1], name))
    WHEN("failed-element") note(element(failed, sink + 4));
    WHEN("failed-letter") note(letter(failed, sink + 1));
    WHEN("failed-member") note(size_of(failed));
    WHEN("failed-in-libc") note(name_length(failed));
    WHEN("wrapped") note(letter(arguments[0], 8 - (long)arguments[0]));
    WHEN("null-element") note(element(nothing, sink + 100000));
    WHEN("null-inner") note(first(&((struct header *)nothing)->size));
    WHEN("constant") set_limit(sink);
    WHEN("past-file") note(element(mmap(0, 4096, PROT_READ, MAP_SHARED, fileno(tmpfile()), 0), sink));
    WHEN("wild") note(element((int *)&sink, sink + (1L << 28)));
    WHEN("handed-on") hand_on();
    WHEN("balance") check(sink - 1, 1);
    WHEN("count") check(1, sink);
    WHEN("survived") {
        signal(SIGABRT, recover);
        if (!sigsetjmp(recovery, 1)) check(sink - 1, 1);
        signal(SIGABRT, SIG_DFL);
        give_up();
    }
    WHEN("free-local") free_local();
    WHEN("deep-then-huge") note(descend(sink + 50));
    WHEN("thread-overflow") in_small_thread(overflow);
    WHEN("fiber-overflow") in_fiber();
    WHEN("thread-underrun") in_small_thread(underrun);
    WHEN("underscores") __own_helper(nothing);
    WHEN("rust") rust_own_helper(nothing);
    WHEN("pretend") pretend(atoi(arguments[2]), atoi(arguments[3]), count > 4 ? (void *)&sink : 0);
    WHEN("seccomp") { forbid(SYS_getppid, SECCOMP_RET_TRAP); note(getppid()); }
    WHEN("seccomp-kill") { forbid(SYS_getppid, SECCOMP_RET_KILL_PROCESS); note(getppid()); }
    WHEN("float") { feenableexcept(FE_DIVBYZERO); note(1 / no_weight); }
    WHEN("breakpoint") __asm__ volatile("int3");
    WHEN("file-size") { setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 30, 1 << 30}); note(ftruncate(fileno(tmpfile()), (1 << 30) + 1)); }
    note(0);
}
