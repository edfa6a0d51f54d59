// Boost's types.
#include <boost/container/flat_map.hpp>
#include <boost/container/flat_set.hpp>
#include <boost/container/small_vector.hpp>
#include <boost/container/static_vector.hpp>
#include <boost/intrusive/list.hpp>
#include <boost/intrusive/set.hpp>
#include <boost/intrusive/slist.hpp>
#include <boost/intrusive_ptr.hpp>
#include <boost/optional.hpp>
#include <boost/shared_ptr.hpp>
#include <boost/variant/variant.hpp>
#include <string>

#include "spoilt.h"

namespace bi = boost::intrusive;

struct Counted { int n; };
void intrusive_ptr_add_ref(Counted *) {}
void intrusive_ptr_release(Counted *) {}

struct First { long id; };
struct Job : First, bi::list_base_hook<>, bi::slist_base_hook<> {
    bi::list_member_hook<> other, waiting;
    bi::set_member_hook<> sorted;
    Job(long id) : First{id} {}
    bool operator<(const Job &b) const { return id < b.id; }
};

struct All {
    Job a{1}, b{2}, c{3};
    Counted counted{7};
    boost::container::vector<int> plain{1, 2};
    boost::container::small_vector<int, 2> within{1, 2}, beyond{1, 2, 3};
    boost::container::static_vector<short, 4> fixed{4, 5};
    boost::container::flat_map<std::string, int> map{{"disk", 9}, {"cpu", 2}};
    boost::container::flat_set<int> set{3, 1};
    boost::intrusive_ptr<Counted> pointer{&counted}, null;
    boost::shared_ptr<Counted> shared{new Counted{8}};
    bi::list<Job> jobs, no_jobs;
    bi::list<Job, bi::member_hook<Job, bi::list_member_hook<>, &Job::waiting>, bi::constant_time_size<false>> waiting;
    bi::slist<Job> single;
    bi::set<Job, bi::member_hook<Job, bi::set_member_hook<>, &Job::sorted>> sorted;
    boost::optional<int> some = 4, none;
    boost::optional<std::string> name{"tea"};
    boost::variant<int, std::string> number = 5, text = std::string("second");
};

int main() {
    All kept;
    for (Job *job : {&kept.b, &kept.a, &kept.c}) {
        kept.jobs.push_back(*job);
        kept.waiting.push_front(*job);
        kept.single.push_front(*job);
        kept.sorted.insert(*job);
    }
    return crash(kept);
}
