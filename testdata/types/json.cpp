// nlohmann's JSON.
#include <nlohmann/json.hpp>

#include "spoilt.h"

struct All {
    nlohmann::json document, null, text = "tea";
};

int main() {
    All kept;
    kept.document["name"] = "tea";
    kept.document["sizes"] = nlohmann::json::array({1, -2, 2.5, true, nullptr});
    kept.document["owner"]["id"] = 7u;
    return crash(kept);
}
