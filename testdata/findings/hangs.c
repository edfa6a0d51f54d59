/* Hangs as its argument says. Each name that begins with "not-" is a near miss, whose waits can still end. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <linux/futex.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;
pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
pthread_once_t setup = PTHREAD_ONCE_INIT;
_Atomic int stage;
void *volatile sink;
FILE *journal;

#define APART __attribute__((noinline))
static void await(int wanted) { while (stage < wanted) usleep(1000); }
static void rest(void) { for (;;) pause(); }
static pthread_t start(void *(*work)(void *)) { pthread_t t; pthread_create(&t, 0, work, 0); return t; }
static void ready(void) { (void)!write(1, "ready\n", 6); }
static void go_on_in_child(void) { if (fork()) rest(); prctl(PR_SET_PDEATHSIG, SIGKILL); }

APART void *take_ledger(void *unused) { pthread_mutex_lock(&ledger); return sink = unused; }
void *keep_ledger(void *unused) { take_ledger(0), stage++, rest(); return unused; }
APART void *upgrade(void *unused) { pthread_rwlock_rdlock(&table), ready(), pthread_rwlock_wrlock(&table); return sink = unused; }
APART void *write_table(void *unused) { ready(), pthread_rwlock_wrlock(&table); return sink = unused; }

/* Each of these takes something, and then waits for the ledger. */
static void then_ledger(void) { stage++, take_ledger(0); }
void *in_stream(void *unused) { flockfile(journal), then_ledger(); return unused; }
void *in_once(void *unused) { pthread_once(&setup, then_ledger); return sink = unused; }
static int listed(struct dl_phdr_info *info, size_t size, void *unused) { then_ledger(); return 0; }
void *in_loader(void *unused) { dl_iterate_phdr(listed, 0); return sink = unused; }
static void again(void) { ready(), pthread_once(&setup, again), sink = 0; }

/* A fault inside malloc, with its arena locked. */
static void allocate(int unused) { stage++, ready(), sink = malloc(5000); }
static void stay(int unused) { stage++, rest(); }
APART void *break_heap(void *unused) {
    char *last = sink = malloc(100000);
    mprotect((void *)((size_t)(last + 100000 + 8) & ~4095ul), 4096, PROT_NONE);
    sink = malloc(100000);
    return unused;
}
void *idle(void *unused) { rest(); return unused; }
void *break_later(void *unused) { await(1); return break_heap(unused); }

/* A fault inside localtime_r, with the time zone locked. */
static void stamp(int unused) { ready(), sink = localtime(&(time_t){0}); }
APART void *break_clock(void *unused) { return sink = localtime_r(&(time_t){0}, (struct tm *)8); }

/* It sleeps on the word of one of the C library's locks, with none of that library's code on its stack. */
void *sleep_outside(void *word) {
#ifdef __x86_64__
    register long no_timeout __asm__("r10") = 0;
    for (long call = SYS_futex;; call = SYS_futex)
        __asm__ volatile("syscall" : "+a"(call) : "D"(word), "S"(FUTEX_WAIT_PRIVATE), "d"(2), "r"(no_timeout) : "rcx", "r11");
#endif
    rest();
    return word;
}

static void give_up(int unused) { if (ledger.__data.__lock == 2 && ++stage == 3) abort(); }

int main(int argc, char **argv) {
#define IS(name) (strcmp(argv[1], name) == 0)
    int holds = strncmp(argv[1], "not-", 4) != 0;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (IS("ended")) {
        pthread_join(start(take_ledger), 0), start(idle), start(take_ledger), ready(), take_ledger(0);
    } else if (IS("not-ended")) {
        start(keep_ledger), await(1), ready(), take_ledger(0);
    } else if (IS("forked")) {
        start(keep_ledger), await(1), go_on_in_child(), ready(), take_ledger(0);
    } else if (IS("not-forked")) { /* The thread that forked holds it, under its old ID. */
        take_ledger(0), go_on_in_child(), start(take_ledger), ready(), rest();
    } else if (IS("upgrade")) {
        upgrade(0);
    } else if (IS("upgrade-joined")) {
        pthread_join(start(upgrade), 0);
    } else if (IS("not-upgrade")) {
        pthread_rwlock_rdlock(&table), start(write_table), rest();
    } else if (IS("handler")) {
        start(idle), signal(SIGSEGV, allocate), break_heap(0);
    } else if (IS("not-handler")) { /* The arena's holder is another thread. */
        mallopt(M_ARENA_MAX, 1), signal(SIGSEGV, stay), signal(SIGUSR1, allocate), start(break_later), stage++, await(2), raise(SIGUSR1);
    } else if (IS("clock")) {
        start(idle), signal(SIGSEGV, stamp), break_clock(0);
    } else if (IS("clock-forked")) {
        signal(SIGSEGV, stay), start(break_clock), await(1), go_on_in_child(), stamp(0);
    } else if (IS("not-internal")) {
        *(int *)stderr->_lock = 2, pthread_create(&(pthread_t){0}, 0, sleep_outside, stderr->_lock), ready(), flockfile(stderr);
    } else if (IS("once-again")) {
        again();
    } else if (IS("watchdog")) {
        signal(SIGALRM, give_up), pthread_join(start(take_ledger), 0), ualarm(50000, 50000), take_ledger(0);
    } else if (IS("full-pipe") || IS("not-full-pipe")) {
        static char much[1 << 20];
        int ends[2];
        pid_t child = pipe(ends) ? -1 : fork();
        if (child == 0)
            prctl(PR_SET_PDEATHSIG, SIGKILL), close(ends[0]), _exit(write(ends[1], much, sizeof much));
        if (!holds && fork() == 0) /* It could read. */
            prctl(PR_SET_PDEATHSIG, SIGKILL), rest();
        ready(), waitpid(child, 0, 0);
    } else { /* A cycle through something else than a mutex. In its near miss, a third thread has the ledger. */
        char *through = argv[1] + (holds ? 0 : 4);
        journal = strcmp(through, "stderr") ? fdopen(dup2(2, 40), "w") : stderr;
        holds ? take_ledger(0), stage++ : (start(keep_ledger), await(1), 0);
        start(*through == 'o' ? in_once : *through == 'l' ? in_loader : in_stream), await(2), ready();
        if (*through == 'o')
            pthread_once(&setup, then_ledger);
        else if (*through == 'l')
            dlopen("libm.so.6", RTLD_NOW);
        else
            fprintf(journal, "%d\n", argc);
    }
    rest();
}
