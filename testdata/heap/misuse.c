/* Each way to misuse the heap, by name, and some faults that only look like one. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OPAQUE __attribute__((noinline, used))
#define KEEP(p) __asm__ volatile("" : : "r"(p) : "memory")

struct account { long balance; };
struct session { struct account *account; char *name; void (*close)(struct session *); long idle[5]; };
struct invoice { double net, gross, rest[6]; };
struct table { long count; struct session *current; };

struct session *cache[4];
struct table *table;
struct invoice *invoice;
char *buffer, *after, *raw;

OPAQUE long charge(struct session *session) { return session->account->balance; }
OPAQUE long measure(struct session *session) { long length = strlen(session->name); KEEP(session); return length + 1; }
OPAQUE long finish(struct session *session) { session->close(session); KEEP(session); return 1; }
OPAQUE void *get(size_t size) { void *block = calloc(1, size); KEEP(block); return block; }
OPAQUE void *reuse(size_t size) { void *block = malloc(size); KEEP(block); return block; }
OPAQUE void put(void *block) { free(block); KEEP(block); }
OPAQUE void fill(void *block, int byte, size_t size) { memset(block, byte, size); KEEP(block); }

OPAQUE void show(struct session *gone, struct session *kept, char *inside, char *end, struct table *holder) {
    abort();
}

int main(int argc, char **argv) {
    static struct account account;
    const char *how = argv[1];
    if (argc > 2) for (int i = 0; i < 400; i++) get(100000); /* Too much to walk unasked. */
    table = get(sizeof *table);
    for (int i = 0; i < 4; i++) {
        cache[i] = get(sizeof(struct session));
        *cache[i] = (struct session){&account, "ada"};
    }
    struct session *session = cache[2];
    if (!strcmp(how, "show")) {
        table->current = session;
        put(session);
        show(session, cache[1], (char *)cache[3] + 9, (char *)table + 24, table);
    }
    if (!strcmp(how, "read")) return put(session), charge(session);
    if (!strcmp(how, "member")) return table->current = session, cache[2] = 0, put(session), charge(table->current);
    if (!strcmp(how, "library")) return put(session), measure(session);
    if (!strcmp(how, "call")) return session->close = (void *)0x123450, put(session), finish(session);
    if (!strcmp(how, "reused")) {
        put(session);
        invoice = reuse(sizeof *invoice);
        invoice->net = 12.5;
        return charge(session);
    }
    /* The block is in use and has one owner, though a char * points to it too. */
    if (!strcmp(how, "wild")) return raw = (char *)session, session->account = (void *)0x123450, put(cache[1]), charge(session);
    if (!strcmp(how, "null")) return session->account = 0, put(cache[1]), charge(session);

    buffer = get(2008);
    after = get(2008);
    if (!strcmp(how, "top")) return fill(after, 'A', 2016), get(5000), 0;
    for (int i = 0; i < 20; i++) get(200);
    if (!strcmp(how, "overrun")) fill(buffer, 'A', 2040), put(after);
    if (!strcmp(how, "nul")) fill(buffer, 'A', 2008), buffer[2008] = 0, put(after);
    if (!strcmp(how, "byte")) fill(buffer, 0xf1, 2009), put(after);
    if (!strcmp(how, "link")) put(buffer), fill(buffer, 'A', 16), reuse(3000);
    if (!strcmp(how, "cached-link")) {
        put(cache[0]), put(cache[1]), put(cache[2]);
        cache[2]->account = (void *)cache[3];
    }
    abort();
}
