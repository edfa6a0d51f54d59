// It has an enumerator with the name of one of the C library's statics.
enum { global_max_fast = 5 } speed;
