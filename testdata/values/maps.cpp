// Containers that are longer than a page, with the usual and with other orders and hashes.
#include <list>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

struct ByLastDigit {
    bool operator()(int a, int b) const { return std::pair(a % 10, a) < std::pair(b % 10, b); }
};
struct Scramble {
    size_t operator()(int n) const { return n * 2654435761u; }
};

std::map<int, int> rising, cut;
std::map<int, int, std::greater<>> falling;
std::map<int, int, ByLastDigit> odd_order;
std::multimap<short, int> twice;
std::map<std::string, int> named;
std::unordered_map<long, int> hashed, cut_hashed;
std::unordered_map<int, int, Scramble> odd_hash;
std::unordered_map<std::string, int> hashed_names, cut_names;
std::list<int> list, cyclic;
std::vector<unsigned char> bytes{255, 1, 255};

// The link that is so many words before an element.
void *&link(const void *element, int words) { return ((void **)element)[-words]; }

int main() {
    for (int i = 0; i < 5000; i++) {
        std::string name = "customer " + std::to_string(i);
        rising[i - 100] = cut[i] = falling[i] = odd_order[i] = hashed[i - 100] = cut_hashed[i] = odd_hash[i] = i;
        named[name] = hashed_names[name] = cut_names[name] = i;
        twice.emplace(i / 2, i);
        list.push_back(i);
        cyclic.push_back(i);
    }
#ifdef __GLIBCXX__
    link(&*std::next(cut.begin(), 2000), 1) = (void *)8;
    link(&*cut_hashed.begin(), 1) = link(&*cut_names.begin(), 1) = (void *)8;
    link(&*std::next(cyclic.begin(), 2999), 2) = &link(&cyclic.front(), 2);
#endif
    *(volatile int *)nullptr = 0;
}
