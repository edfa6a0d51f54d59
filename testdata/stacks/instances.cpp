// Instances of one template with identical code, called through a pointer.
template <class T> __attribute__((noinline)) long first(T *items) { return items[0] + 1; }

long (*volatile of_signed)(long *) = first<long>;
long (*volatile of_unsigned)(unsigned long *) = first<unsigned long>;

int main() { return of_unsigned(nullptr) + of_signed(nullptr); }
