/* Crashes in a file that only declares its globals. Built with -DLIBRARY it defines them, and with -DNAMESAKE it has a static of the same name. */
struct limits { int low, high; };

#if defined LIBRARY
struct limits limits = {1, 2};
int level = 3;
#elif defined NAMESAKE
static volatile int level = 99;
int other_level(void) { return level; }
#else
extern struct limits limits;
extern int level;

int main(void) {
    limits.high += 40;
    return *(volatile int *)0 + level;
}
#endif
