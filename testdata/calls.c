/* Optimised calls whose frames and arguments only call sites still know. The argument names the case. */
#include <string.h>

#ifdef __clang__
#define OPAQUE __attribute__((noinline))
#else
#define OPAQUE __attribute__((noipa))
#endif

volatile long sink;
int *volatile nowhere;
struct pair { long kept, lost; };

OPAQUE void note(long value) { sink = value; }
void (*volatile clobber)(long) = note;

/* Its parameter's register is long overwritten when it crashes. */
OPAQUE long crash(long given) { clobber(given); clobber(0); return *nowhere; }

OPAQUE long second(long n) { return crash(n + 1); }
OPAQUE long first(long n) { return second(n * 2); }

OPAQUE long left(long n) { return crash(n + 10); }
OPAQUE long right(long n) { return crash(n + 20); }
OPAQUE long fork_in_road(long n) { if (sink) return left(n); return right(n); }

OPAQUE long relay(long n) { return crash(n) + 1; }
static inline long inlined_relay(long n) { return relay(n) + 1; }
OPAQUE long outer_relay(long n) { return inlined_relay(n) + 1; }

OPAQUE long pong(long n);
OPAQUE long ping(long n) { if (n > 0) return pong(n - 1); clobber(n); clobber(0); return *nowhere; }
OPAQUE long pong(long n) { return ping(n - 1); }

OPAQUE long rise(long handed);
OPAQUE long descend(long handed) { long result = ++sink < 3000 ? rise(handed) : crash(handed); return result ^ sink; }
OPAQUE long rise(long handed) { long result = descend(handed); return result ^ sink; }

OPAQUE long indirect(long (*function)(long)) { return function(64) + function(65); }

static inline void through(const long *pointer) { sink = *pointer; sink = *nowhere; sink = *pointer; }
OPAQUE long in_pieces(long a) {
    struct pair pair = {a, sink};
    long local = a + 1;
    clobber(pair.lost);
    through(&local);
    return pair.kept;
}

typedef int lanes __attribute__((vector_size(16)));
OPAQUE double in_vectors(double scale, float ratio, lanes four) { long n = *nowhere; return n * scale + n * ratio + four[n]; }

/* gcc knows which registers this leaves alone, and keeps its caller's variable in one that other calls clobber. */
static __attribute__((noinline)) long modest(void) { return *nowhere; }
OPAQUE long spared(void) { long kept = sink; sink = modest(); return kept; }

int main(int count, char **arguments) {
#define WHEN(name) if (!strcmp(arguments[count - 1], name))
    WHEN("chain") note(first(20));
    WHEN("ambiguous") note(fork_in_road(1));
    WHEN("relay") note(outer_relay(77));
    WHEN("reentered") note(ping(4));
    WHEN("deep") note(descend(555));
    WHEN("indirect") note(indirect(crash));
    WHEN("pieces") note(in_pieces(8));
    WHEN("vectors") note(in_vectors(1.5 + sink, 0.25f + sink, (lanes){1, 2, 3, 4 + sink}));
    WHEN("spared") note(31), note(spared());
    return 0;
}
