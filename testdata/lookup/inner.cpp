namespace app {
int level = 2;
inline namespace v2 { int depth = 12; }
struct Config { char bytes[3]; } config;
}

namespace store {
struct Plain { char bytes[24]; } plain;
struct Engine {
    static int made;
    long run();
    long rounds, fuel;
};
int Engine::made = 4;
long Engine::run() { return rounds; }
}

[[gnu::abi_tag("v1")]] int tagged = 6;
thread_local int own = 8;
static volatile int twin = 1;
enum Colour { Red = 5 } colour;

[[gnu::used]] static int count() {
    static short calls_so_far = 9;
    return twin + calls_so_far++;
}

// Its virtual table has no function of its own, and outer.cpp has a namesake that has.
struct Shape { virtual int sides() { return 0; } };
namespace { struct Hidden : Shape { int mine = 1; }; }
Shape *shape = new Hidden;
