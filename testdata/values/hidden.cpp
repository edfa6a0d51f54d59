// Aborts with values whose children are hard to name.
#include <cstdlib>
#include <map>
#include <string>

struct Point { int x; };
struct Base { int id = 1, own = 2; virtual ~Base() {} };
struct Derived : Base { int id = 3; };

int main() {
    int answer = 42, *p = &answer, **pp = &p, row[2] = {4, 5}, (*rows)[2] = &row;
    Point point{1}, *at = &point;
    Derived derived;
    Base *base = &derived;
    std::multimap<int, int> twice{{1, 10}, {1, 20}};
    std::map<std::pair<int, int>, Point> by_pair{{{1, 2}, {3}}};
    std::map<std::string, int> by_name{{"[#0]", 6}};
    for (int answer = 0;;)
        abort();
}
