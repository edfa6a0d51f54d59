#include "ledger.h"

static inline __attribute__((always_inline)) int parent_id(struct account *account) { return account->parent->id; }

__attribute__((noinline)) int post(struct account *account, int amount) {
    volatile int total = balance + amount;
    total += parent_id(account);
    return total;
}
