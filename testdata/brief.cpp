// What a brief report folds: libraries' frames, an object that is handed on, and threads that differ only in their values.
#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <unistd.h>

struct Till {
    int takings = 1250;
    void close(int day) const;
    template <class T> void audit(T) { close(7); }
};

void Till::close(int day) const {
	abort(); // It is here.
}

Till *current;

void serve(int lane, int told) {
    (void)!write(told, "", 1);
    for (;;) pause();
}

struct Rota {
    long a, b, c, d, e, f, g, h, i, j, k, late = 2300;
    long shifts[500]; // Too many for one line.
};

void unlock(const Rota &rota, int doors) {
    if (doors > 0) unlock(rota, doors - 1);
    current->audit(std::map<std::string, std::map<std::string, std::string>>{});
}

int main() {
    int ends[2];
    char byte;
    for (int lane = pipe(ends); lane < 30; lane++) {
        std::thread(serve, 100 + lane, ends[1]).detach();
        (void)!read(ends[0], &byte, 1);
    }
    usleep(100000);
    current = new Till;
    unlock(Rota{}, 2);
}
