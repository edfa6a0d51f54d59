/* A use after free. expire() frees a session but leaves it in the cache,
   its memory goes to a log line, and the next request calls through it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct account { const char *owner; long balance; };
struct session { long id; long idle; struct account *account; };

struct session *cache[4];
char *last_log;

__attribute__((noipa)) void log_event(const char *event, long id) {
    last_log = malloc(sizeof(struct session));
    snprintf(last_log, sizeof(struct session), "session %ld %s", id, event);
}

__attribute__((noipa)) void expire(struct session *session) {
    long id = session->id;
    free(session);
    log_event("has timed out", id);
}

__attribute__((noipa)) long charge(struct session *session, long amount) {
    return session->account->balance -= amount;
}

__attribute__((noipa)) int handle(int slot, long amount) {
    struct session *session = cache[slot];
    long left = charge(session, amount);
    return printf("slot %d: %ld left\n", slot, left);
}

int main(void) {
    static struct account accounts[4] = {{"ada", 90}, {"bob", 40}, {"cy", 75}, {"di", 12}};
    for (int slot = 0; slot < 4; slot++) {
        cache[slot] = malloc(sizeof(struct session));
        *cache[slot] = (struct session){100 + slot, slot == 2 ? 900 : 5, &accounts[slot]};
    }
    for (int slot = 0; slot < 4; slot++)
        if (cache[slot]->idle > 600) expire(cache[slot]);
    for (int slot = 0; slot < 4; slot++) handle(slot, 10);
}
