// Instances of a template that one unit declares and others define, all of one size. -DHELD=type builds those.
template <class T> struct Cell;
template <class T> Cell<T> *make();

#ifdef HELD
template <class T> struct Cell { T held; };
template <class T> Cell<T> *make() { return new Cell<T>{T(3) / 2}; }
template Cell<HELD> *make<HELD>();
#else
int main() {
    Cell<int> *whole = make<int>();
    Cell<float> *real = make<float>();
    return *(volatile int *)0;
}
#endif
