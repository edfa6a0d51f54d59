/* The pointer that faults was read long before: on the far side of a call and a branch. */
struct leaf { long counts[4]; };
struct branch { long pad; struct leaf *leaf; };
struct tree { long pad; struct branch *branch; };

volatile long sunk;
__attribute__((noinline, weak)) void sink(long n) { sunk = n; }
__attribute__((noinline, weak)) long ready(void) { return sunk + 1; }

__attribute__((noinline)) long member(const struct tree *tree) {
    sink(tree->branch->leaf->counts[ready() ? ready() : 0]);
    return tree->pad;
}

int main(void) {
    struct branch branch = {0};
    struct tree tree = {0, &branch};
    return member(&tree);
}
