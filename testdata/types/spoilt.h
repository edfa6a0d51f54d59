// Spoilt holds objects whose constructors never ran, over bytes that all have one value.
#include <cstring>

template <class T> union Spoilt {
    T all;
    explicit Spoilt(int byte) { std::memset(static_cast<void *>(this), byte, sizeof *this); }
    ~Spoilt() {}
};

template <class T> __attribute__((noinline)) void inspect(T &kept, T &junk, T &zeros) {
    asm volatile("" : : "r"(&kept), "r"(&junk), "r"(&zeros) : "memory");
    __builtin_trap();
}

template <class T> int crash(T &kept) {
    Spoilt<T> junk(0xa5), zeros(0);
    inspect(kept, junk.all, zeros.all);
    return 0;
}
