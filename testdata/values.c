/* Every kind of C value, in scope at a crash. */
#include <complex.h>
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <wchar.h>

enum colour { RED, GREEN, BLUE };
enum mode { READ = 1, WRITE = 2, APPEND = 4 };
enum sign { BELOW = -1, ABOVE = 1 };
struct __attribute__((packed)) flags { unsigned low : 3; int negative : 5; unsigned long long wide : 60; bool on : 1; };
struct shape { char tag; union { int side; float radius; }; struct { short x, y; } at; };
struct node { int id; struct node *next; };
struct hidden *make_hidden(void);

int counter = 17;
static const char *motto = "right first";
__thread int per_thread = 5;

int add(int a, int b) { return a + b; }

void inspect(int rows, int columns) {
    static int calls = 3;
    signed char small = -5;
    unsigned short port = 65535;
    unsigned long long most = 18446744073709551615ull;
    bool yes = true;
    char letter = 'A';
    float ratio = 0.1f;
    double rate = 530.25;
    long double precise = 1.0L / 3;
    double complex wave = 1.5 - 2.0 * I;
#ifdef __SIZEOF_INT128__
    __int128 huge = -((__int128)1 << 100);
#endif
    enum colour colour = BLUE, stray = 3;
    enum mode mode = READ | APPEND;
    enum sign sign = BELOW;
    struct flags flags = {5, -7, 0xfedcba987654321, true};
    struct shape shape = {'s', {.side = 4}, {-1, 2}};
    int grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
    int table[rows][columns];
    uint8_t bytes[3] = {1, 0, 255};
    char name[16] = "Zoë\n\033[2J";
    const wchar_t *wide = L"grüße";
    char *endless = mmap(0, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int (*operation)(int, int) = add;
    int (*row)[3] = &grid[1];
    struct node loop = {1, &loop}, *wild = (struct node *)8;
    struct hidden *hidden = make_hidden();
    for (int i = 0; i < rows * columns; i++) table[i / columns][i % columns] = 10 + i;
    memset(endless, 'x', 4096);
    munmap(endless + 4096, 4096);
    endless += 4090;
    calls++, counter++, per_thread = 6, errno = ENOENT;
    {
        int rows = 99;
        *(volatile int *)0 = rows + *motto;
    }
}

static void *run(void *unused) { inspect(2, 3); return unused; }

int main(void) {
    pthread_t thread;
    per_thread = 1;
    pthread_create(&thread, 0, run, 0);
    pthread_join(thread, 0);
}
