/* gcc can leave a call in the line of the inlined code before it. #line does the same on purpose, with a function that stands later. */
#include <stdlib.h>

volatile int counter;
static inline int next(void);

int main(void) {
    if (next() > 0)
#line 15
        abort();
#line 12
}

static inline int next(void) {
    return ++counter;
}
