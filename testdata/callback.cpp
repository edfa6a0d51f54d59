// Recurses through the standard library, so that each round begins and ends with that library's frames.
#include <cstdlib>
#include <functional>

static std::function<void(int)> visit;

static void descend(int depth) {
    if (depth == 0) std::invoke(std::abort);
    std::invoke(visit, depth - 1);
}

int main() {
    visit = descend;
    visit(200);
}
