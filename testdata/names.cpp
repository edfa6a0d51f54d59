// Globals whose names and types are awkward to write.
#include <map>
#include <string>
#include <vector>

namespace outer {
namespace inner { unsigned long plain = 1; }
template <class T, int N> struct Box {
    struct Lid { static short hinges; } lid;
    int open(char) { return Lid::hinges; }
};
template <class T, int N> short Box<T, N>::Lid::hinges = N;
}

extern const char *const pointer = "p";
int grid[2][3];
int (*row)[3] = grid;
void (*handlers[4])(int, ...);
auto method = &outer::Box<unsigned long, 4>::open;
std::map<std::string, std::vector<const char *>> names;

int main() {}
