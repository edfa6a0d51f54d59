/* With LIBRARY, one whose file a test removes; without, the program that calls it. */
#include <stdlib.h>
#define APART __attribute__((noinline))
int bare(int *at), roomy(int *at), gives_up(int *at), harmless(int *at), nested(int *at), calls_back(int (*back)(int *));

#ifdef LIBRARY
int bare(int *at) { return *at + 1; }
int harmless(int *at) { return at != 0; }
int gives_up(int *at) { return at ? 1 : (abort(), 0); }
int calls_back(int (*back)(int *)) { return back(0) + 1; }

int nested(int *at) { return bare(at) + 1; }

int roomy(int *at) {
    volatile int unset[200]; /* What earlier calls left here stays. */
    unset[0] = 1;
    return *at + unset[0];
}
#else
int (*volatile pointer)(int *);

APART int earlier(int depth) {
    volatile int room[8] = {depth};
    return (depth ? earlier(depth - 1) : 0) + harmless(0) + room[0];
}

APART int back(int *at) { return bare(at) + 1; }

APART int serve(char how) {
    pointer = bare;
    switch (how) {
    case 'b': return bare(0) + 1;
    case 'r': return earlier(4) ? roomy(0) + 2 : 0;
    case 'g': return gives_up(0) + 3;
    case 'n': return nested(0) + 6;
    case 'c': return calls_back(back) + 4;
    }
    return pointer(0) + 5;
}

int main(int argc, char **argv) { return serve(argv[1][0]) + argc; }
#endif
