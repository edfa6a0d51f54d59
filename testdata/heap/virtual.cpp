// Calls a method of an object that was deleted. With an argument, an object of another class has taken its place.
#include <memory>
#include <vector>

struct Handler {
    virtual ~Handler() = default;
    virtual int handle() { return *count; }
    int *count = new int;
};
struct Timer { long due = 123456789, period = 1000; };

std::vector<Handler *> handlers;
std::unique_ptr<Timer> timer;

__attribute__((noinline)) int dispatch(int i) { return handlers[i]->handle() + 1; }

int main(int argc, char **) {
    for (int i = 0; i < 3; i++) handlers.push_back(new Handler);
    delete handlers[0];
    delete handlers[1];
    if (argc > 1) timer = std::make_unique<Timer>();
    return dispatch(1);
}
