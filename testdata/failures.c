/* Fails in the way that its first argument names. With a second argument, a crash handler re-raises the signal. */
#define _GNU_SOURCE
#include <assert.h>
#include <glob.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline, used))
struct node { long id; struct node *next; };
struct account { long balance; pthread_mutex_t lock; };

volatile long sink;
volatile int zero, minus_one = -1;
struct node *volatile nothing;
struct node *current;
void (*volatile hook)(void);
pthread_mutex_t ledger = PTHREAD_MUTEX_INITIALIZER;
pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
pthread_cond_t work = PTHREAD_COND_INITIALIZER;
pthread_barrier_t both;
struct account accounts[2];

KEPT void note(long value) { sink = value; }
KEPT long read_next(struct node *node) { long id = node->next->id; note(id); return id + node->id; }
KEPT void write_current(void) { current->id = 7; }
KEPT long measure(const char *text) { return strlen(text) + 1; }
KEPT long call_hook(void) { hook(); return sink; }
KEPT long divide(int total, int count) { return total / count; }
KEPT long odd(long depth);
KEPT long even(long depth) { note(odd(depth + 1)); return sink; }
KEPT long odd(long depth) { note(even(depth + 1)); return sink; }
KEPT void check(int balance) { assert(balance >= 0); }
KEPT void give_up(void) { abort(); }
KEPT void free_twice(void) { void *volatile block = malloc(24); free(block); free(block); note(0); }
KEPT void huge_frame(void) { char buffer[32 << 20]; static char *volatile at; at = buffer; *at = 1; note(*at); }
KEPT void overrun(void) { volatile char buffer[8]; for (volatile char *volatile at = buffer;; at += 512) sink = *at; }

KEPT void smash(void) { char buffer[8]; static char *volatile at; at = buffer; for (sink = 0; sink < 64; sink++) at[sink] = 'A'; }

KEPT void *transfer(void *argument) {
    struct account *from = ((struct account **)argument)[0], *to = ((struct account **)argument)[1];
    pthread_mutex_lock(&from->lock);
    pthread_barrier_wait(&both);
    pthread_mutex_lock(&to->lock);
    note(from->balance + to->balance);
    return 0;
}

KEPT void *idle(void *unused) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    for (;;) pthread_cond_wait(&work, &lock);
    return unused;
}

KEPT void *take_ledger(void *unused) { pthread_mutex_lock(&ledger); return unused; }
KEPT void *take_table(void *unused) { pthread_rwlock_rdlock(&table); return unused; }

static int all_asleep(pid_t process) {
    char path[64], state;
    glob_t tasks;
    int asleep = 1;
    sprintf(path, "/proc/%d/task/*/stat", process);
    if (glob(path, 0, 0, &tasks)) _exit(0);
    for (size_t i = 0; i < tasks.gl_pathc; i++) {
        FILE *stat = fopen(tasks.gl_pathv[i], "r");
        asleep &= stat && fscanf(stat, "%*d %*s %c", &state) == 1 && state == 'S';
        if (stat) fclose(stat);
    }
    globfree(&tasks);
    return asleep;
}

/* Once all threads have blocked, another process ends this one, or with STAY set says that it is ready. */
static void be_watched(void) {
    if (fork()) return;
    for (int calm = 0; calm < 3; usleep(10000)) calm = all_asleep(getppid()) ? calm + 1 : 0;
    if (getenv("STAY")) write(1, "ready\n", 6);
    else kill(getppid(), SIGABRT);
    _exit(0);
}

static pthread_t start(void *(*run)(void *), void *argument) {
    pthread_t thread;
    pthread_create(&thread, 0, run, argument);
    return thread;
}

static void cross(struct account *two) {
    struct account *forth[] = {two, two + 1}, *back[] = {two + 1, two};
    pthread_barrier_init(&both, 0, 2);
    start(transfer, forth);
    pthread_join(start(transfer, back), 0);
}

static void reraise(int number) { signal(number, SIG_DFL); raise(number); note(0); }
static void abort_in_handler(int number) { note(number); abort(); }

int main(int count, char **arguments) {
#define WHEN(name) if (!strcmp(arguments[1], name))
    if (count > 2) {
        stack_t other = {.ss_sp = malloc(1 << 17), .ss_size = 1 << 17};
        struct sigaction action = {.sa_handler = reraise, .sa_flags = SA_ONSTACK | SA_NODEFER};
        sigaltstack(&other, 0);
        sigaction(SIGSEGV, &action, 0);
        sigaction(SIGFPE, &action, 0);
        sigaction(SIGABRT, &action, 0);
    }
    WHEN("null-member") note(read_next(&(struct node){42, nothing}));
    WHEN("null-global") write_current();
    WHEN("null-in-libc") note(measure((char *)nothing));
    WHEN("wild") note(read_next(&(struct node){42, (struct node *)(0x7000000 + sink)}));
    WHEN("impossible") note(read_next(&(struct node){42, (struct node *)(0xdeadbeefdeadbeef + sink)}));
    WHEN("read-only") { current = mmap(0, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); write_current(); }
    WHEN("past-file") { current = mmap(0, 4096, PROT_WRITE, MAP_SHARED, fileno(tmpfile()), 0); write_current(); }
    WHEN("null-call") note(call_hook());
    WHEN("divide") note(divide(sink, zero));
    WHEN("divide-overflow") note(divide(INT_MIN + zero, minus_one));
    WHEN("recursion") note(even(0));
    WHEN("huge-frame") huge_frame();
    WHEN("overrun") overrun();
    WHEN("smash") smash();
    WHEN("assert") check(minus_one);
    WHEN("abort") give_up();
    WHEN("double-free") free_twice();
    WHEN("raise") raise(SIGSEGV);
    WHEN("trap") __builtin_trap();
    WHEN("timer") { signal(SIGALRM, abort_in_handler); ualarm(1000, 0); for (;;) sink++; }
    be_watched();
    WHEN("deadlock") cross((struct account[2]){{1}, {2}});
    WHEN("global-deadlock") cross(accounts);
    WHEN("join-holding") { pthread_mutex_lock(&ledger); pthread_join(start(take_ledger, 0), 0); }
    WHEN("join-writing") { pthread_rwlock_wrlock(&table); pthread_join(start(take_table, 0), 0); }
    WHEN("relock") { pthread_mutex_lock(&ledger); take_ledger(0); }
    WHEN("patient") { pthread_mutex_lock(&ledger); pthread_mutex_timedlock(&ledger, &(struct timespec){time(0) + 3600}); }
    WHEN("many-futexes") { /* futex_waitv, whose arguments look like those of a wait for a mutex. */
        struct { unsigned long long expected, word; unsigned flags, reserved; } waiters[6];
        unsigned word = getpid();
        for (int i = 0; i < 6; i++) waiters[i] = (typeof(*waiters)){word, (unsigned long)&word, 2, 0};
        syscall(449, waiters, 6, 0, 0, 0);
    }
    WHEN("contended") { pthread_mutex_lock(&ledger); start(take_ledger, 0); start(idle, 0); start(idle, 0); }
    for (;;) pause();
}
