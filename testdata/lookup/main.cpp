// It crashes in a unit that knows none of the names of inner.cpp and outer.cpp.
int *volatile nowhere;

namespace app {
[[gnu::noinline]] void crash() { *nowhere = 0; }
}

int main() { app::crash(); }
