/* Defines the struct that values.c only declares. */
struct hidden { int secret; };
struct hidden *make_hidden(void) { static struct hidden only = {1234}; return &only; }
