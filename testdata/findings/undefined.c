/* Does what UBSan objects to, or leaves ASan stacks with inlined calls. The argument names it. */
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define CASE __attribute__((noinline)) void
struct account { int id; long cents; };
volatile int number = 40, zero, least = INT_MIN;
volatile long sink;
struct account *volatile account;
char table[12];

CASE product(void) { sink = least * number; }
CASE shift(void) { sink = 1 << number; }
CASE divide(void) { sink = number / zero; }
CASE subscript(void) { sink = table[number]; }
CASE member(void) { sink = account->cents; }
CASE misaligned(void) { sink = *(int *)((long)&sink + 1 + zero); }
CASE local(void) { char name[8] = ""; char *volatile p = name; p[number / 5] = 1; sink = name[0]; }

static inline __attribute__((always_inline)) void *make(void) { return malloc(sizeof *account); }
CASE open_account(int depth) { if (depth) open_account(depth - 1); else account = make(); sink = 1; }
void *close_account(void *unused) { free(account); return unused; }
CASE closed(void) {
    pthread_t closer;
    open_account(2);
    pthread_create(&closer, 0, close_account, 0);
    pthread_join(closer, 0);
    sink = account->cents;
}

int main(int count, char **arguments) {
#define PICK(name) if (!strcmp(arguments[1], #name)) name();
    PICK(product) PICK(shift) PICK(divide) PICK(subscript) PICK(member) PICK(misaligned) PICK(local) PICK(closed)
    return 0;
}
