// Abseil's types. With an argument, the containers called big have that many elements.
#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/container/inlined_vector.h>
#include <absl/container/node_hash_map.h>
#include <absl/container/node_hash_set.h>
#include <absl/status/statusor.h>

#include "spoilt.h"

struct All {
    absl::flat_hash_map<std::string, int> flat{{"cpu", 2}}, no_flat;
    absl::flat_hash_map<int, int> squares;
    absl::flat_hash_set<int> set{77};
    absl::node_hash_map<int, double> nodes{{1, 2.5}};
    absl::node_hash_set<int> node_set{5};
    absl::btree_map<int, long> tree, no_tree;
    absl::btree_multiset<char> letters{'b', 'a', 'b'};
    absl::InlinedVector<int, 4> within{1, 2}, beyond{1, 2, 3, 4, 5};
    absl::Status ok, cancelled = absl::CancelledError(), failed = absl::NotFoundError("no such key");
    absl::StatusOr<int> answer = 42, refusal = failed;
    absl::string_view view = "tea";
    absl::optional<int> some = 4, none;
    absl::Span<int> span{beyond.data(), 3};
};

int main(int argc, char **argv) {
    All kept;
    for (int i = 0, n = argc > 1 ? atoi(argv[1]) : 3000; i < n; i++) {
        kept.squares[i] = i % 1000 * (i % 1000);
        kept.tree[i] = -i;
    }
    kept.squares.erase(7);
    return crash(kept);
}
