/* A service to attach to. Its argument picks what it does; it answers each line of input with its counts. */
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

struct node { int id; struct node *next; };

static atomic_long signals, rounds;
volatile long debit, credit;
char *secret, *untouched, *heap;

static void count(int signal) { signals++; }
static void *brief(void *unused) { return NULL; }

static void *churn(void *unused) {
    for (pthread_t thread;; rounds++)
        if (!pthread_create(&thread, NULL, brief, NULL)) pthread_join(thread, NULL);
}

/* At any one moment, debit is credit or one more. */
static void *transfer(void *far) {
    for (volatile long *copy = far;;) *copy = ++debit, credit++;
}

static void *stuck(void *unused) {
    if (vfork() == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        write(1, "ready\n", 6);
        for (;;) pause();
    }
    return NULL;
}

static void *serve(void *list) {
    struct node *first = list;
    for (char line[16]; read(0, line, sizeof line) > 0;) dprintf(1, "%ld %ld\n", signals, rounds);
    _exit(first->id);
}

static void *after_main(void *list) {
    while (access("/proc/self/exe", F_OK) == 0) usleep(1000);
    write(1, "ready\n", 6);
    return serve(list);
}

static char *map(size_t size) { return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0); }

int main(int argc, char **argv) {
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    sigaction(SIGRTMIN, &(struct sigaction){.sa_handler = count, .sa_flags = SA_RESTART}, NULL);
    secret = strcpy(map(4096), "hunter2");
    madvise(secret, 4096, MADV_DONTDUMP);
    untouched = map(sizeof(long) == 8 ? 1UL << 30 << 6 : 1UL << 28);
    size_t size = strcmp(argv[1], "large") ? 8 << 20 : 300 << 20;
    memset(heap = map(size), 1, size);
    struct node *first = (struct node *)(heap + size / 4), *second = (struct node *)(heap + size / 2);
    *first = (struct node){1, second};
    *second = (struct node){2, NULL};

    pthread_t thread;
    if (!strcmp(argv[1], "churn")) for (int i = 0; i < 2; i++) pthread_create(&thread, NULL, churn, NULL);
    if (!strcmp(argv[1], "transfer")) pthread_create(&thread, NULL, transfer, heap + size - 8);
    if (!strcmp(argv[1], "secretive")) prctl(PR_SET_DUMPABLE, 0);
    if (!strcmp(argv[1], "leaderless")) {
        pthread_create(&thread, NULL, after_main, first);
        pthread_exit(NULL);
    }
    if (!strcmp(argv[1], "stuck")) pthread_create(&thread, NULL, stuck, NULL);
    else write(1, "ready\n", 6);
    serve(first);
}
