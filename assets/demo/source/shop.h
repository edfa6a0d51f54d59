/* Keeps a function apart from its callers, as if it were in another file. */
#define OPAQUE __attribute__((noipa))

struct address { const char *city; int zone; };
struct customer { const char *name; struct address *address; };
struct item { const char *name; int count; long cents; };
struct order {
    struct customer *customer;
    enum { OPEN, PACKED, SENT } state;
    struct item items[2];
};

void record(long value);
