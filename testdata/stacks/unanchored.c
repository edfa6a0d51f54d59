// Built as a library, whose file is then lost. Its function keeps no frame pointer, and its caller does.
#ifdef LIBRARY
void weigh(int *volatile scale) {
    volatile long grams = 1200;
    *scale = grams;
}
#else
void weigh(int *);
int main(void) { weigh(0); }
#endif
