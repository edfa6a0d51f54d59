/* A small shop whose checkout crashes: a guest has no address on file. */
#include "shop.h"

static inline int zone_of(const struct customer *customer) {
    return customer->address->zone;
}

OPAQUE long shipping_cost(const struct order *order, int grams, long limit_cents) {
    record(grams);
    record(limit_cents);
    int zone = zone_of(order->customer);
    record(zone);
    return 350 + 120 * zone;
}

/* The optimiser turns this call into a jump, so quote is no longer on the stack. */
OPAQUE long quote(const struct order *order, int grams) {
    return shipping_cost(order, grams, 2500);
}

OPAQUE long checkout(struct customer *customer, int order_number) {
    struct order order = {
        .customer = customer,
        .state = PACKED,
        .items = {{"green tea", 2, 450}, {"rice", 1, 320}},
    };
    record(order_number);
    return quote(&order, 1200) + order.items[0].cents;
}

int main(void) {
    struct customer guest = {.name = "guest", .address = 0};
    record(checkout(&guest, 1042));
    return 0;
}
