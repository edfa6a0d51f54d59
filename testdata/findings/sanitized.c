/* Does what a sanitizer objects to. The argument names it. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

int peek(int *number) { return *number; }
int add(int a, int b) { return a + b; }

int main(int count, char **arguments) {
#define WHEN(name) if (!strcmp(arguments[1], name))
    int *number = malloc(sizeof *number);
    WHEN("overflow") memset(number, 0, 4 * count);
    free(number);
    WHEN("freed") return peek(number);
    WHEN("twice") free(number);
    WHEN("null") return peek(0);
    WHEN("sum") return add(INT_MAX, count);
    abort();
}
