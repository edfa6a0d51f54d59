/* Ordinary work for the C library, to be stopped at every instruction. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static int compare(const void *a, const void *b) { return strcmp(*(char *const *)a, *(char *const *)b); }

__attribute__((noipa)) int work(int count) {
    char *words[count], line[5000];
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC, &tick); /* In the vDSO, and unlike clock_gettime it never retries when stepped. */
    for (int i = 0; i < count; i++) {
        snprintf(line, sizeof line, "%x/%s/%.2f", i * 2654435761u, "word", i / 3.0);
        words[i] = strdup(line);
    }
    qsort(words, count, sizeof *words, compare);
    int sum = strtol(words[0], NULL, 16);
    for (int i = 0; i < count; i++) free(words[i]);
    return sum;
}

int main(void) { _exit(work(4) & 1); }
