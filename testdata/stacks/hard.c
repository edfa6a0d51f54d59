/* Stacks that are hard to walk. The argument names the case. */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <ucontext.h>

#define APART __attribute__((noinline, used)) __attribute__((optimize("no-optimize-sibling-calls")))
#ifdef __clang__
#undef APART
#define APART __attribute__((noinline, used, disable_tail_calls))
#endif

volatile int sink;
int *volatile nowhere;
void (*volatile target)(void);
void *(*volatile fill)(void *, int, size_t) = memset;

APART void fault(void) { *nowhere = 1; }
APART void call_target(void) { target(); }

APART void on_second(int number) { sink = number; abort(); }
APART void on_first(int number) { sink = number; raise(SIGUSR1); }

APART void handle(int number, void (*handler)(int), int flags) {
    struct sigaction action = { .sa_handler = handler, .sa_flags = flags };
    sigaction(number, &action, NULL);
}

/* Its last instruction is a call, so its return address belongs to whatever follows. */
APART void last_call(void) { abort(); }

APART void cold_part(int unlikely) {
    if (__builtin_expect(unlikely, 0)) { sink = 1; abort(); }
    fill((void *)&sink, 0, sizeof sink);
}

APART void realigned(int size) {
    _Alignas(64) volatile char wide[64];
    volatile char varying[size];
    wide[0] = varying[0] = 1;
    fault();
    sink = wide[0] + varying[0];
}

APART void smash(int byte) {
    char buffer[16];
    fill(buffer, byte, 64);
    fault();
}

/* Keeps the damage that its callee does from reaching the frames above. */
APART void cushion(void (*callee)(int), int argument) {
    volatile char room[256];
    room[0] = 0;
    callee(argument);
    sink = room[0];
}

/* Makes its saved frame pointer point to itself. */
APART void tie_knot(int unused) {
    void **frame = __builtin_frame_address(0);
    *(void *volatile *)frame = frame;
    fault();
}

APART void in_vdso(void) { clock_gettime(CLOCK_MONOTONIC_COARSE, (struct timespec *)nowhere); }

APART void *in_thread(void *unused) { fault(); return unused; }
APART void in_context(void) { fault(); }

APART void run(const char *name) {
    static char low_stack[1 << 16];
    char high_stack[1 << 16];
    if (strstr(name, "handler")) handle(SIGSEGV, on_second, strstr(name, "info") ? SA_SIGINFO : 0);
    if (strstr(name, "nested")) {
        sigaltstack(&(stack_t){ .ss_sp = strstr(name, "high") ? high_stack : low_stack, .ss_size = sizeof low_stack }, NULL);
        handle(SIGSEGV, on_first, SA_ONSTACK);
        handle(SIGUSR1, on_second, SA_ONSTACK);
    }
    if (strstr(name, "wild")) target = (void (*)(void))0x12345678;
    if (strstr(name, "null") || strstr(name, "wild")) call_target();
    if (strstr(name, "noreturn")) last_call();
    if (strstr(name, "cold")) cold_part(1);
    if (strstr(name, "realigned")) realigned(strlen(name));
    if (strstr(name, "smashed")) cushion(smash, strstr(name, "zero") ? 0 : 'A');
    if (strstr(name, "loop")) cushion(tie_knot, 0);
    if (strstr(name, "vdso")) in_vdso();
    if (strstr(name, "thread")) {
        pthread_t thread;
        pthread_create(&thread, NULL, in_thread, NULL);
        pthread_join(thread, NULL);
    }
#ifdef __GLIBC__
    if (strstr(name, "context")) {
        ucontext_t context;
        getcontext(&context);
        context.uc_stack = (stack_t){ .ss_sp = low_stack, .ss_size = sizeof low_stack };
        context.uc_link = NULL;
        makecontext(&context, in_context, 0);
        setcontext(&context);
    }
#endif
    fault();
}

APART int main(int argc, char **argv) {
    run(argv[argc - 1]);
    return sink;
}
