/* C's rarer types, in scope at a crash. */
#include <stdint.h>
#include <stdlib.h>

typedef int four __attribute__((vector_size(16)));
#ifdef __clang__
typedef float three __attribute__((ext_vector_type(3)));
#else
#ifdef __s390x__
#define OTHER_ORDER "little-endian"
#else
#define OTHER_ORDER "big-endian"
#endif
struct __attribute__((scalar_storage_order(OTHER_ORDER))) wire { uint32_t length; short ports[2]; float ratio; unsigned low : 4; };
#endif
struct node { int id; char name[4]; };

static void crash(void) { abort(); }

void inspect(int rows, int columns) {
    char header[6] = {'O', 'K', 0, 'X', 'Y', 'Z'}, padded[8] = "tea", sparse[600] = {'a', [599] = 'z'};
    unsigned char body[6] = {1, 0, 2, 3, 4, 199};
    struct { unsigned small : 3, whole : 32; unsigned long long longer : 20; } bits = {1, 1, 1};
    struct message { int size; char text[]; } *message = calloc(1, 16);
    message->text[0] = 'h', message->text[1] = 'i';
    enum { NONE, SOME } amount = NONE;
    static four lanes[2] = {{1, 2, 3, 4}, {5, 6, 7, 8}};
    typedef int line[columns];
    line table[rows], *second = &table[1];
    int (*all)[rows][columns] = &table;
    for (int i = 0; i < rows * columns; i++) table[i / columns][i % columns] = 10 + i;
#ifdef __clang__
    three points[2] = {{1, 2, 3}, {4, 5, 6}}, *first = points;
    _BitInt(7) narrow = -3;
    unsigned _BitInt(70) broad = (unsigned _BitInt(70))1 << 69;
    struct triple { char a, b, c; };
    _Atomic struct triple atomics[2];
    atomics[0] = (struct triple){1, 2, 3}, atomics[1] = (struct triple){4, 5, 6};
#else
    struct wire wire = {258, {80, 443}, 1.5f, 9};
    struct { int before; char text[columns]; int after; } stretched;
    stretched.before = 1, stretched.after = 2, stretched.text[0] = 'a', stretched.text[1] = 'b', stretched.text[2] = 'c';
#ifdef __x86_64__
    _Decimal64 price = 1.5dd;
#endif
#endif
    _Complex int whole = 3;
#ifdef __aarch64__
    static struct node global = {8, "abc"};
    struct node *tagged = (struct node *)((uintptr_t)&global | 0x2aull << 56);
    char *tagged_text = tagged->name;
#endif
    crash();
}

int main(void) { inspect(2, 3); }
