/* Each function has lost its parameter by the time of the abort, and its caller's code or its own shows what it was. */
#include <stdlib.h>

#define APART __attribute__((noinline))
#ifdef __clang__
#define OPAQUE __attribute__((noinline, optnone))
#else
#define OPAQUE __attribute__((noipa))
#endif

struct span { const char *text; long length; };
struct node { long weight; struct node *next; };

volatile long sunk;
OPAQUE void sink(long n) { sunk = n; }
OPAQUE long same(long n) { return n; }
OPAQUE void fill(long *p) { *p = 77; }

/* Its caller read the number from memory, and has changed that since. Nothing can show it. */
APART long from_memory(long weight) {
    sink(weight);
    if (sunk) abort();
    return 0;
}

/* Its caller has changed the copy that it kept on its stack, through a pointer. */
APART long after_change(long start, long *copy, struct node *n) {
    sink(start);
    fill(copy);
    long weight = n->weight;
    n->weight = 0;
    sink(1);
    return from_memory(weight) + 1;
}

/* Arguments are pushed for its call, which moves SP away from its local. */
APART long many(long a, long b, long c, long d, long e, long f, long g, struct node *n) {
    long copy = same(a + b + c + d + e + f + g);
    return after_change(copy, &copy, n) + 1;
}

APART long pushes(struct node *n) {
    long local[2] = {11, 22};
    fill(local);
    return many(1, 2, 3, 4, 5, 6, sunk, n) + same(local[1]);
}

/* Two registers, one of them a constant in the caller's code. */
APART long pieces(struct span s, struct node *n) {
    sink(s.length + s.text[0]);
    return pushes(n) + 1;
}

/* Its recursion becomes a loop, so what it was passed is not what it now has, constant though that is. */
APART long to_last(struct node *const at, struct span s) {
    sink(at->weight);
    if (at->next) return to_last(at->next, s);
    return pieces(s, at) + same(1);
}

/* It is called through a pointer, with an address in its caller's frame. */
APART long indirect(struct node *n, int small) {
    sink(small);
    return to_last(n, (struct span){"seven", 5}) + 1;
}

long (*volatile through)(struct node *, int) = indirect;

int main(void) {
    struct node last = {4242, 0}, first = {1, &last};
    long (*call)(struct node *, int) = through;
    sink(1);
    return call(&first, -9) + same((long)call);
}
