/* Assembly with no sizes, types or tables, called from the very end of a second segment of code. */
int untyped(void), described(void);
__asm__(".text\n"
        ".globl untyped\n"
        "untyped: nop; movl 8, %eax; ret\n"
        ".globl described\n"
        "described: .cfi_startproc; nop; movl 8, %eax; ret; .cfi_endproc\n");

__attribute__((noinline, section(".distant"))) int distant(int n) { return (n > 1 ? described() : untyped()) + 1; }

int main(int argc, char **argv) { return distant(argc) + 1; }
