/* Crashes in another unit, with values of shared types, constant data, and a global that has changed. */
#include "ledger.h"

int balance = 1;

__attribute__((noinline)) static int settle(struct account *account, int days) { return post(account, days * 2) + days; }

int main(void) {
    struct account account = { 7, "savings", OPEN, { 10, 20, 30 }, 0 };
    balance = 250;
    return settle(&account, 21) + 1;
}
