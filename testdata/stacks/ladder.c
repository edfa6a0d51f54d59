/* A stack of some 200 frames from 16 functions of different shapes. It stops at the top for a tracer;
   built with -DLIBUNWIND, it walks that stack argv[1] times and prints the nanoseconds a frame. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static long walks;

#ifdef LIBUNWIND
#define UNW_LOCAL_ONLY
#include <libunwind.h>

static long walk(unw_cursor_t *cursor) {
    long frames = 1;
    while (unw_step(cursor) > 0) frames++;
    return frames;
}

__attribute__((noipa)) static int top(void) {
    unw_context_t context;
    unw_cursor_t cursor;
    struct timespec start, end;
    long frames = 0;
    unw_set_caching_policy(unw_local_addr_space, UNW_CACHE_GLOBAL);
    unw_getcontext(&context);
    unw_init_local(&cursor, &context);
    walk(&cursor);
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (long i = 0; i < walks; i++) {
        unw_init_local(&cursor, &context);
        frames += walk(&cursor);
    }
    clock_gettime(CLOCK_MONOTONIC, &end);
    return printf("%.1f\n", ((end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec)) / frames);
}
#else
__attribute__((noipa)) static int top(void) { return raise(SIGTRAP) + 1; }
#endif

int rung0(int, long, long);

#define RUNG(n, next, result) \
    __attribute__((noipa)) int rung##n(int left, long a, long b) { \
        volatile char room[8 * n + 1]; \
        room[0] = left; \
        int got = left ? rung##next(left - 1, b, a + n) : top(); \
        return got + room[0] + (result); \
    }

RUNG(15, 0, a) RUNG(14, 15, a * b) RUNG(13, 14, 1) RUNG(12, 13, a * left + b)
RUNG(11, 12, b) RUNG(10, 11, a ^ b) RUNG(9, 10, 2) RUNG(8, 9, a * left - b)
RUNG(7, 8, left) RUNG(6, 7, a / (b | 1)) RUNG(5, 6, 3) RUNG(4, 5, b * left + a)
RUNG(3, 4, a) RUNG(2, 3, a - b) RUNG(1, 2, 4) RUNG(0, 1, a * b * left)

int main(int argc, char **argv) {
    walks = argc > 1 ? atol(argv[1]) : 1;
    rung0(200, 1, 2);
}
