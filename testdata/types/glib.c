// GLib's types. Its hash table is opaque, and the library has no debug information here.
#include <glib.h>
#include <string.h>

struct all {
    GString *text;
    GArray *array;
    GByteArray *bytes;
    GPtrArray *pointers;
    GList *list, *cycle;
    GSList *single;
    GQueue *queue;
    GHashTable *names, *numbers, *set, *empty;
};

__attribute__((noinline)) void inspect(struct all *kept, struct all *junk) { __builtin_trap(); }

int main(void) {
    static char bytes[256];
    memset(bytes, 0xa5, sizeof bytes);
    void *b = bytes;
    struct all junk = {b, b, b, b, b, b, b, b, b, b, b, b};
    struct all kept = {
        .text = g_string_new_len("a\0b", 3),
        .array = g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(int)), (int[]){1, 2, 3}, 3),
        .bytes = g_byte_array_append(g_byte_array_new(), (guint8[]){4, 5}, 2),
        .pointers = g_ptr_array_new(),
        .queue = g_queue_new(),
        .names = g_hash_table_new(g_str_hash, g_str_equal),
        .numbers = g_hash_table_new(NULL, NULL),
        .set = g_hash_table_new(g_str_hash, g_str_equal),
        .empty = g_hash_table_new(NULL, NULL),
    };
    for (int i = 1; i <= 3; i++) {
        g_ptr_array_add(kept.pointers, GINT_TO_POINTER(i));
        kept.list = g_list_append(kept.list, GINT_TO_POINTER(i));
        kept.cycle = g_list_append(kept.cycle, GINT_TO_POINTER(i));
        kept.single = g_slist_prepend(kept.single, GINT_TO_POINTER(i));
        g_queue_push_tail(kept.queue, GINT_TO_POINTER(i));
    }
    g_list_last(kept.cycle)->next = kept.cycle->next;
    g_hash_table_insert(kept.names, "cpu", GINT_TO_POINTER(2));
    g_hash_table_add(kept.set, "tea");
    for (int i = 0; i < 100; i++) g_hash_table_insert(kept.numbers, GINT_TO_POINTER(i), GINT_TO_POINTER(i * i));
    g_hash_table_remove(kept.numbers, GINT_TO_POINTER(7));
    inspect(&kept, &junk);
}
