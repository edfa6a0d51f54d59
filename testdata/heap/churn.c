/* Allocates and frees at random, and aborts. Usage: churn SEED THREADS [sbrk | wall | arenas | steps] */
#include <pthread.h>
#include <signal.h>
#include <string.h>

#include "ledger.h"

enum { SLOTS = 1024 };

/* The blocks in use. One is put here after it is allocated, and taken out before it is freed. */
struct slot { void *volatile block; volatile size_t size; } slots[SLOTS];

static unsigned seed, stepping, large;
static pthread_mutex_t locks[SLOTS];
static pthread_barrier_t done;

static size_t any_size(unsigned *state) {
    static const size_t limits[] = {24, 24, 100, 100, 100, 200, 700, 1100, 5000, 70000};
    int pick = rand_r(state) % 200;
    if (stepping) return 1 + rand_r(state) % limits[pick % 9];
    return pick == 0 ? 140000 + rand_r(state) % 300000 : pick == 1 ? 640 : pick == 2 ? 760 : 1 + rand_r(state) % limits[pick % 10];
}

static void change(unsigned *state) {
    int i = rand_r(state) % (stepping ? SLOTS / 8 : SLOTS), how = rand_r(state) % 10;
    size_t size = any_size(state);
    if (!stepping) pthread_mutex_lock(&locks[i]);
    void *block = slots[i].block;
    slots[i].block = 0;
    if (!stepping) note(block, 0);
    if (block && how > 1) free(block), block = 0;
    else if (block) block = realloc(block, size);
    else block = how == 0 ? calloc(1, size) : how == 1 ? memalign(32 << rand_r(state) % 9, size) : malloc(size);
    /* What looks most like a free block: a pointer to another, first. */
    if (block && size >= sizeof(void *)) *(void **)block = slots[rand_r(state) % (SLOTS / 8)].block;
    slots[i].size = size;
    slots[i].block = block;
    if (!stepping) noted(block), pthread_mutex_unlock(&locks[i]);
}

static void *work(void *number) {
    unsigned state = seed * 100 + (uintptr_t)number;
    for (int i = 0; i < 5000; i++) change(&state);
    /* An arena that outgrows its first mapping. The blocks' pages are never touched. */
    for (int i = 0; large && (uintptr_t)number == 2 && i < (sizeof(long) == 8 ? 700 : 40); i++) noted(malloc(100000 + 16 * (i % 3)));
    if ((uintptr_t)number == 1) return 0; /* Its cache is emptied. */
    pthread_barrier_wait(&done);
    for (;;) pause();
}

int main(int argc, char **argv) {
    const char *mode = argc > 3 ? argv[3] : "";
    unsigned state = seed = atoi(argv[1]), threads = atoi(argv[2]);
    stepping = !strcmp(mode, "steps"), large = !strcmp(mode, "arenas");
    for (int i = 0; stepping; i++) {
        if (i == 3000) raise(SIGTRAP);
        change(&state);
    }
    note(0, 0);
    for (int i = 0; i < 6000; i++) {
        if (i % 1500 == 100 && !strcmp(mode, "sbrk")) memset(sbrk(5000), 0x5a, 5000);
        if (i == 100 && !strcmp(mode, "wall")) mmap(sbrk(0) + 8192, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
        change(&state);
    }
    pthread_t first, other;
    pthread_barrier_init(&done, 0, threads ? threads : 1);
    for (uintptr_t i = 1; i <= threads; i++) pthread_create(i == 1 ? &first : &other, 0, work, (void *)i);
    pthread_barrier_wait(&done);
    if (threads) pthread_join(first, 0);
    note_totals();
    abort();
}
