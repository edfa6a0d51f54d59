/* Functions with identical code, for a linker to fold. It is C and C++, and is compiled twice: with FAR, it is another unit. */
#define APART __attribute__((noinline))
struct car { int wheels; };
struct boat { int sails; };
struct kite { int tails; };

int count_kite(struct kite *kite);

#ifdef FAR
APART int count_kite(struct kite *kite) { return kite->tails * 5; }
#else
APART int count_car(struct car *car) { return car->wheels * 5; }
APART int count_boat(struct boat *boat) { return boat->sails * 5; }

APART int price_car(struct car *car) { return count_car(car) + 7; }
APART int price_boat(struct boat *boat) { return count_boat(boat) + 7; }

APART int forward(struct boat *boat) { return count_boat(boat + 1); }

#ifdef __cplusplus
extern "C" int single(int *), other_name(int *);
#endif
APART int single(int *number) { return *number * 9; }
int other_name(int *) __attribute__((alias("single")));

APART int scale_car(struct car *car, int factor) { return single(&factor) * car->wheels; }
APART int scale_boat(struct boat *boat, int factor) { return single(&factor) * boat->sails; }

void *volatile nothing;
int (*volatile pointer)(struct boat *) = count_boat;

int main(int argc, char **argv) {
    switch (argv[1][0]) {
    case 'c': return count_car((struct car *)nothing) + 1;
    case 'b': return count_boat((struct boat *)nothing) + 2;
    case 'k': return count_kite((struct kite *)nothing) + 3;
    case 'C': return price_car((struct car *)nothing) + 4;
    case 'B': return price_boat((struct boat *)nothing) + 5;
    case 't': return forward((struct boat *)nothing) + 6;
    case 's': return scale_boat((struct boat *)nothing, argc + 1) + scale_car((struct car *)nothing, argc);
    case 'a': return other_name((int *)nothing) + 7;
    }
    return pointer((struct boat *)nothing) + argc;
}
#endif
