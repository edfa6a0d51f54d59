int level = 1, depth = 11;
long tally = 7;
struct Config {
    char load();
    char bytes[5];
};
char Config::load() { return bytes[0]; }

static volatile int twin = 2;
[[gnu::used]] static int count() { return twin; }

struct Shape { virtual int sides() { return 0; } };
namespace { struct Hidden : Shape { int sides() override { return theirs; } int theirs = 2; }; }
Shape *other_shape = new Hidden;
