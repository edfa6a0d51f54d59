enum standing { CLOSED, OPEN };
struct account { int id; const char *name; enum standing standing; long history[3]; struct account *parent; };

extern int balance;
int post(struct account *account, int amount);
