// A program's own types, which own.natvis describes.
namespace shop {
inline namespace v2 {
template <class T, unsigned long N> struct Vec { T *items; int count, room; };
enum class Kind { Tea, Cake };
struct Item { Kind kind; const char *name; unsigned short code; };
}
} // namespace shop

template <class T> struct Ref { T *raw; };
template <class T> struct Tag { int n; };
struct Text { const char16_t *units; unsigned length; };
struct Grid { int sizes[2]; short cells[6]; };
struct Ring { int slots[4], head, count; };
struct Node { int value; Node *next; };
struct List { Node *head; };
struct Branch { Branch *left, *right; const char *key; int value; };
struct Tree { Branch *root; int size; };
struct Table { Node *buckets[4]; int size; };
struct Point { int x, y; };
struct Place : Point { int floor; };
struct Sealed { int n; };
struct Opened : Sealed {};
struct Release { int current; };
struct Unfit { int n; };
struct Union { int tag; void *data; };
struct Endless { int n; };
struct Mirror { int n; };
struct Formats { int n; double real; char text[4]; int *many; };
typedef struct { int n; } Plain;
int limit = 10;

struct All {
    int numbers[3] = {1, 2, 3};
    shop::Vec<int, 3> vec{numbers, 3, 3}, negative{numbers, -1, 3}, wild{(int *)8, 2, 2};
    shop::Item item{shop::Kind::Cake, "scone", 0xbe};
    Ref<shop::Item> ref{&item};
    Tag<long> tag_long{1};
    Tag<const char *> tag_text{2};
    Tag<Point *> tag_pointer{3};
    Tag<char> tag_other{4};
    Text text{u"añb", 2};
    Grid grid{{2, 3}, {1, 2, 3, 4, 5, 6}};
    Ring ring{{30, 0, 10, 20}, 2, 3};
    Node third{3, nullptr}, second{2, &third}, first{1, &second}, loop{9, &loop}, lasso{8, &loop}, other{7, nullptr};
    List list{&first}, empty{nullptr}, cyclic{&lasso};
    Branch low{nullptr, nullptr, "a", 1}, high{nullptr, nullptr, "c", 3}, middle{&low, &high, "b", 2};
    Tree tree{&middle, 3}, short_tree{&middle, 5};
    Table table{{nullptr, &second, nullptr, &other}, 3};
    Point point{1, 2}, *to_point = &point;
    Place place{{3, 4}, 5};
    Opened opened{{6}};
    Release release{7};
    Unfit unfit{8};
    Union known{1, numbers}, unknown{2, numbers};
    Endless endless{1};
    Mirror mirror{1};
    Formats formats{255, 1.5, "abc", numbers};
    Plain plain{9};
};

void inspect(All &kept) { __builtin_trap(); }

int main() {
    All kept;
    inspect(kept);
}
