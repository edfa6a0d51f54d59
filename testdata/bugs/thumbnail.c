/* A wrong argument five calls above the crash: main() passes the margin as the number of columns. */
#include <stdio.h>

struct sheet { int width, height; const char *title; };
volatile int sink;
#define CALLED __attribute__((noipa))

CALLED int cell_width(const struct sheet *sheet, int across) { return sheet->width / across; }

CALLED int place(const struct sheet *sheet, int index, int across) { return index * cell_width(sheet, across) + 1; }

CALLED int draw_row(const struct sheet *sheet, int row, int per_row) {
    sink = row;
    return place(sheet, row * 4, per_row) + 1;
}

CALLED int draw_grid(const struct sheet *sheet, int count, int gap) { return draw_row(sheet, 0, count) + gap; }

CALLED int render(const struct sheet *sheet, int columns, int margin) {
    puts(sheet->title);
    return draw_grid(sheet, columns, margin) + 1;
}

int main(int argc, char **argv) {
    struct sheet sheet = {1200, 800, "Holiday"};
    int columns = 3 + argc, margin = argc - 1;
    return render(&sheet, margin, columns) > 0;
}
