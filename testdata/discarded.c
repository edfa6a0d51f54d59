/* --gc-sections drops the first function, and leaves its debug information behind. */
volatile int sink;
#define FOUR(x) x x x x
void discarded(int n) { FOUR(FOUR(FOUR(FOUR(FOUR(FOUR(sink += n;)))))) }
__attribute__((noinline)) int kept(int n) { return sink + n; }
int main(void) { return kept(1); }
