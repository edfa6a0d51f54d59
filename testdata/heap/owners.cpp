// Blocks whose types and owners are known, and some that have leaked. With an argument, it grows for each line that it reads.
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct Shape { virtual ~Shape() = default; };
struct Circle : Shape { double radius = 2.5; };
struct Lost : Shape { char padding[300]; Lost *other = nullptr; };
struct Link { long number; Link *next; };
struct Note { long id; char text[90]; };
struct Point { double x, y, z, w, v; };
struct Config { int level; std::vector<Point> points; };

std::vector<std::unique_ptr<Shape>> shapes;
std::map<int, Note *> notes;
std::shared_ptr<Config> shared;
Link *chain;
thread_local Point *origin;
Lost *volatile latest;

void leak() {
    for (int i = 0; i < 50; i++) { // Each pair points to each other.
        latest = new Lost;
        latest->other = new Lost;
        latest->other->other = latest;
    }
    latest = nullptr;
}

// The calls leave pointers behind, on the stack and in registers, which others take the place of.
void build() {
    for (int i = 0; i < 30; i++) shapes.push_back(std::make_unique<Circle>());
    for (int i = 0; i < 7; i++) notes[i] = new Note{i, "noted"};
    for (long i = 100; i > 0; i--) chain = new Link{i, chain};
    shared = std::make_shared<Config>();
    origin = new Point{};
    volatile char clean[8192] = {};
}

void stop(Config *config, Shape &gone, std::string_view name, std::string_view kept) { abort(); }

int main(int argc, char **) {
    setvbuf(stdin, nullptr, _IONBF, 0); // So that nothing is allocated while it waits.
    leak();
    build();
    Config *config = new Config{3, std::vector<Point>(9)};
    for (puts("ready"), fflush(stdout); argc > 1 && getchar() != EOF; puts("grown"), fflush(stdout))
        for (int i = 0; i < 500; i++) shapes.push_back(std::make_unique<Circle>());
    Shape *gone = new Circle;
    delete gone;
    std::string_view name = std::string(200, 'n');
    stop(config, *gone, name, notes[1]->text);
}
