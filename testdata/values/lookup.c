/* Names that several files and libraries define. -DOTHER, -DTHIRD and -DLIBRARY=number build those. */
#if defined OTHER
static int total = -1, twice = -1, lost = -1, shadowed = -1, pool = 7;
int *other(int i) { return (int *[]){&total, &twice, &lost, &shadowed, &pool}[i]; }
#elif defined THIRD
static int twice = -2;
int total = 42;
int *third(void) { return &twice; }
#elif defined LIBRARY
int exported = LIBRARY, requests = 42;
void visit(void (*then)(void)) { exported += 10; then(); requests++; }
#else
#include <stdlib.h>

struct timeout { int seconds; } limit = {1};
int cache = 42, state = 42, lock = 42, step = 42;
static int shadowed = 3, lost;
int *other(int), *third(void);
void second(void (*)(void));

int main(int count, char **arguments) {
    lost = shadowed += *other(count) + *third() + 5;
    second(abort);
    return shadowed;
}
#endif
