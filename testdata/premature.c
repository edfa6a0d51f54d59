// Stops between two declarations.
#include <stdlib.h>

static void use(int *n) { __asm__ volatile("" : : "r"(n) : "memory"); }

int main(int argc, char **argv) {
    int before = 7;
    use(&before);
    if (argc < 9) abort();
    int after = 8;
    static int kept = 9;
    use(&after);
    use(&kept);
    return 0;
}
