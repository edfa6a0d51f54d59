/* For lli: aborts two calls deep in code that LLVM compiles as it runs. */
void abort(void);

__attribute__((noinline)) int settle(int amount, const char *memo) {
    int doubled = 2 * amount;
    if (doubled > 0) abort();
    return doubled + memo[0];
}

int main(void) { return settle(21, "rent") + 1; }
