/* Holds a block, and waits. With an argument it holds more than an ordinary snapshot takes. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *block;

int main(int argc, char **argv) {
    size_t size = argc > 1 ? 300 << 20 : 100;
    block = memset(malloc(size), 1, size);
    puts("ready");
    fflush(stdout);
    return getchar();
}
