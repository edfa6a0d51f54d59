// Ways to die with something to say, and near misses. The argument picks one.
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <system_error>
#include <variant>
#include <vector>
#include <signal.h>
#include <xmmintrin.h>

#define CASE __attribute__((noinline)) void
volatile long sink;
volatile size_t big = 40;
void *volatile kept;

struct Refusal { int code; std::string account; };
struct Tagged { virtual ~Tagged() {} long tag = 5; };
struct Overdrawn : Tagged, virtual std::runtime_error { Overdrawn() : std::runtime_error("account 7 is overdrawn") {} };
struct Worded : std::exception { const char *what() const noexcept override { return "the till is closed"; } };
struct Kept : std::exception {
    int line = 12;
    std::string text = "no such customer as Ada Lovelace";
    const char *what() const noexcept override { return text.c_str(); }
};
struct Reworded : std::runtime_error {
    std::string fuller = "timeout after 30 s on port 5432";
    Reworded() : std::runtime_error("timeout") {}
    const char *what() const noexcept override { return fuller.c_str(); }
};

CASE subscript() { std::vector<int> v(3); sink = v[big]; }
CASE empty_optional() { std::optional<int> o; if (big == 1) o = 1; sink = *o; }
CASE fortified() { char name[8], from[64]; memset(from, 'a', 63); from[big] = 0; strcpy(name, from); sink = puts(name); }
CASE smashed() { char name[8]; char *volatile p = name; for (size_t i = 0; i < 16; i++) p[i] = 'a'; sink = name[0]; }
CASE hungry() { kept = new char[big << 50]; }
CASE bad_length() { kept = new int[-(long)big]; }
CASE missing_file() { sink = std::filesystem::file_size("/no/such/ledger.db"); }
CASE system_failure() { throw std::system_error(EACCES, std::generic_category(), "open ledger"); }
CASE refusal() { throw Refusal{402, "savings"}; }
CASE overdrawn() { throw Overdrawn(); }
CASE worded() { throw Worded(); }
CASE kept_text() { throw Kept(); }
CASE reworded() { throw Reworded(); }
CASE number() { throw 42; }
CASE text() { throw std::string("out of stock"); }
CASE no_value() { std::optional<int> o; if (big == 1) o = 1; sink = o.value(); }
CASE wrong_variant() { std::variant<int, float> v; if (big != 1) v = 1.f; sink = std::get<int>(v); }
CASE lengthy() { throw std::runtime_error("first line\n" + std::string(3000, 'x') + "\nlast line"); }
CASE recovered() { try { hungry(); } catch (const std::bad_alloc &) {} abort(); }
CASE misaligned() { alignas(16) static float f[8]; float *volatile p = f + 1; volatile __m128 v = _mm_load_ps(p); (void)v; }
CASE copy_to_null() { char *volatile to = nullptr; char from[64] = "abc"; from[big] = 0; strcpy(to, from); }

#define HANDLER extern "C" __attribute__((noinline)) void
HANDLER _serverAssert(const char *estr, const char *file, int line) { fprintf(stderr, "%s:%d '%s' is not true\n", file, line, estr); abort(); }
HANDLER shop_panic(const char *format, ...) {
    char message[200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fputs(message, stderr);
    abort();
}
HANDLER check_failed(const char *file, int line, const char *condition) { fprintf(stderr, "%s:%d %s\n", file, line, condition); __builtin_trap(); }
HANDLER store_record(const char *name, const char *file, int line) { fprintf(stderr, "%s %s %d\n", name, file, line); abort(); }
HANDLER assert_sorted(const char *name, int *items) { puts(name); sink = *items; }
CASE own_assertion() { if (big > 3) _serverAssert("listLength(c->reply) == 0", __FILE__, __LINE__); sink = 1; }
CASE own_panic() { shop_panic("shelf %d is gone", (int)big); sink = 1; }
CASE own_trap() { if (big > 3) check_failed(__FILE__, __LINE__, "stock >= 0"); sink = 1; }
CASE no_handler() { store_record("secret", __FILE__, __LINE__); sink = 1; }
CASE fault_in_check() { assert_sorted("prices", (int *)kept); sink = 1; }
CASE many_numbers() {
    shop_panic("%.*s %d %d %d %g %g %g %g %g %g %g %g %g %d", -1, "all", 1, 2, 3, .1, .2, .3, .4, .5, .6, .7, .8, .9, 4);
    sink = 1;
}

int main(int, char **argv) {
#define PICK(name) if (!strcmp(argv[1], #name)) name();
    PICK(subscript) PICK(empty_optional) PICK(fortified) PICK(smashed) PICK(hungry) PICK(bad_length) PICK(missing_file) PICK(system_failure)
    PICK(refusal) PICK(overdrawn) PICK(worded) PICK(kept_text) PICK(reworded) PICK(number) PICK(text) PICK(no_value) PICK(wrong_variant)
    PICK(lengthy) PICK(recovered) PICK(misaligned) PICK(copy_to_null)
    PICK(own_assertion) PICK(own_panic) PICK(own_trap) PICK(no_handler) PICK(fault_in_check) PICK(many_numbers)
}
