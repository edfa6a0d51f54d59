/* Does what a sanitizer objects to. The argument names it. */
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int shared;
int peek(int *number) { return *number; }
int add(int a, int b) { return a + b; }
void *bump(void *unused) { shared++; return unused; }

int main(int count, char **arguments) {
#define WHEN(name) if (!strcmp(arguments[1], name))
    int *number = malloc(sizeof *number);
    WHEN("overflow") memset(number, 0, 4 * count);
    free(number);
    WHEN("freed") return peek(number);
    WHEN("twice") free(number);
    WHEN("null") return peek(0);
    WHEN("sum") return add(INT_MAX, count);
    WHEN("race") {
        pthread_t thread;
        pthread_create(&thread, 0, bump, 0);
        usleep(50000);
        bump(0);
        pthread_join(thread, 0);
    }
    abort();
}
