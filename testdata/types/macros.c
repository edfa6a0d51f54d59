// Macros, for a build with -g3. The program also names a script for gdb.
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#define LIMIT 40
#define LOOSE 1 + 2
#define GREETING "hi  there"
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define FIELD(name) point.name##_value
#define QUOTED(x) #x
#define FIRST(x, ...) x
#define CALLS puts("no")
#define STAGE 1
#define GONE 1
#undef GONE

asm(".pushsection .debug_gdb_scripts, \"MS\", %progbits, 1\n.byte 1\n.asciz \"printers.py\"\n.popsection");

struct { int x_value; } point = {5};
int counter = 1;
#define counter (counter + 1)

void inspect(int flags, int LATER) { __builtin_trap(); }

#undef STAGE
#define STAGE 2
#define LATER 3

int main(void) {
    errno = ENOENT;
    inspect(O_CREAT | O_RDWR, 9);
    return stdin == NULL;
}
