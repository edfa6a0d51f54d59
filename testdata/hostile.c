/* Aborts with terminal escapes, Markdown and bad UTF-8 in every text that a report shows, and a secret in its values. */
#define _GNU_SOURCE
#include <assert.h>
#include <pthread.h>

#define NASTY "\033[2J\a\r\n```\xff\xe2\x80\xae"
struct ring { struct ring *next, *previous, *other; };

static void check(const char *token, struct ring *ring);

int main(void) {
    struct ring ring = {&ring, &ring, &ring};
    pthread_setname_np(pthread_self(), "\033[2J\n```");
    check("hunter2" NASTY, &ring);
}

#line 1 "/src/\033[2J```.c"
static void check(const char *token, struct ring *ring) { __assert_fail(token, "file", 1, "check"); }
