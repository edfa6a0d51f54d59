/* C's rarer types, in scope at a crash. */
#include <stdint.h>
#include <stdlib.h>

typedef int four __attribute__((vector_size(16)));
#ifdef __clang__
typedef float three __attribute__((ext_vector_type(3)));
#if __clang_major__ >= 15
typedef _Bool mask __attribute__((ext_vector_type(4)));
#endif
#else
struct __attribute__((scalar_storage_order("big-endian"))) wire { uint32_t length; short ports[2]; float ratio; unsigned low : 4; };
#endif
struct node { int id; char name[4]; };

int cache = 42, state = 42, lock = 42;

static void crash(void) { abort(); }

void inspect(int rows, int columns) {
    char header[6] = {'O', 'K', 0, 'X', 'Y', 'Z'}, padded[8] = "tea", sparse[600] = {'a', [599] = 'z'};
    unsigned char body[6] = {1, 0, 2, 3, 4, 199};
    struct { unsigned small : 3, whole : 32; unsigned long long longer : 20; } bits = {1, 1, 1};
    four lanes[2] = {{1, 2, 3, 4}, {5, 6, 7, 8}};
    typedef int line[columns];
    line table[rows], *second = &table[1];
    int (*all)[rows][columns] = &table;
    for (int i = 0; i < rows * columns; i++) table[i / columns][i % columns] = 10 + i;
#ifdef __clang__
    three points[2] = {{1, 2, 3}, {4, 5, 6}}, *first = points;
    _BitInt(7) narrow = -3;
    unsigned _BitInt(70) broad = (unsigned _BitInt(70))1 << 69;
    _Complex int whole = 3;
#if __clang_major__ >= 15
    mask chosen = {1, 0, 1, 1};
#endif
#else
    struct wire wire = {258, {80, 443}, 1.5f, 9};
    struct { int before; char text[columns]; int after; } stretched;
    stretched.before = 1, stretched.after = 2, stretched.text[0] = 'a', stretched.text[1] = 'b', stretched.text[2] = 'c';
#ifdef __x86_64__
    _Decimal64 price = 1.5dd;
#endif
    _Complex int whole = 3;
#endif
#ifdef __aarch64__
    static struct node global = {8, "abc"};
    struct node *tagged = (struct node *)((uintptr_t)&global | 0x2aull << 56);
    char *tagged_text = tagged->name;
#endif
    crash();
}

int main(void) { inspect(2, 3); }
