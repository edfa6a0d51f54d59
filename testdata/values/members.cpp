// Pointers to members, and members that bases share a name for. It needs no C++ library, so that it builds for every machine.
struct Shape { long id = 1; void describe() {} virtual void draw() {} };
struct Sound { long id = 2; virtual void play() {} virtual void mute() {} };
struct Button : Shape, Sound { void draw() override {} };

struct Top { int level = 1; };
struct Left : virtual Top {};
struct Right : virtual Top { int level = 9; };
struct Diamond : Left, Right {};

namespace app {
namespace { int hidden = 3; }
inline namespace v2 { int version = 4; }
}
int *other() { return &app::hidden; }

int main() {
    using namespace app;
    Button button;
    Diamond diamond;
    void (Button::*plain)() = &Shape::describe, (Button::*first)() = &Button::draw, (Button::*inherited)() = &Sound::mute;
    void (Button::*none)() = nullptr;
    long Button::*field = &Sound::id;
    return *(volatile int *)0 + version;
}
