#include "io/formats/succeeded.h"

#include "base/command.h"
#include "io/formats/canonical.h"

/* The start of a SHA-256, long enough that no two commands share it. */
typedef struct {
    guint8 digest[16];
    int64_t id;
    bool is_taken;
} DigestEntry;

struct Succeeded {
    GArray *entries; /* once sorted, those of one digest that are taken come first */
    bool is_sorted;
};

Succeeded *succeeded_new(void)
{
    Succeeded *succeeded = g_new(Succeeded, 1);
    *succeeded = (Succeeded){g_array_new(false, false, sizeof(DigestEntry)), true};
    return succeeded;
}

void succeeded_destroy(Succeeded *succeeded)
{
    if (succeeded)
        g_array_unref(succeeded->entries);
    g_free(succeeded);
}

static DigestEntry entry_of(const char *line)
{
    g_autoptr(GString) text = canonical_command(line);
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)text->str, (gssize)text->len);
    guint8 digest[32];
    g_checksum_get_digest(checksum, digest, &(gsize){sizeof digest});
    DigestEntry entry = {.is_taken = false};
    memcpy(entry.digest, digest, sizeof entry.digest);
    return entry;
}

static int compare_entries(const void *first, const void *second)
{
    const DigestEntry *a = first, *b = second;
    int order = memcmp(a->digest, b->digest, sizeof a->digest);
    return order ? order : b->is_taken - a->is_taken;
}

void succeeded_add(Succeeded *succeeded, const char *line, int64_t id)
{
    DigestEntry entry = entry_of(line);
    entry.id = id;
    g_array_append_val(succeeded->entries, entry);
    succeeded->is_sorted = false;
}

static bool take_line(Succeeded *succeeded, const char *line, int64_t *id)
{
    DigestEntry wanted = entry_of(line), *entries = (DigestEntry *)succeeded->entries->data;
    size_t low = 0;
    for (size_t high = succeeded->entries->len; low < high;) {
        size_t middle = (low + high) / 2;
        if (compare_entries(&entries[middle], &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == succeeded->entries->len || compare_entries(&entries[low], &wanted))
        return false;
    entries[low].is_taken = true;
    if (id)
        *id = entries[low].id;
    return true;
}

static char *quote_words(const char *const *argv)
{
    GString *line = g_string_new("");
    for (; *argv; argv++) {
        g_autofree char *word =
            command_word_is_plain(*argv) ? g_strdup(*argv) : g_shell_quote(*argv);
        g_string_append_c(g_string_append(line, word), ' ');
    }
    return g_string_free(line, false);
}

bool succeeded_take(Succeeded *succeeded, const char *const *argv, int64_t *id)
{
    if (!succeeded->entries->len)
        return false;
    if (!succeeded->is_sorted)
        g_array_sort(succeeded->entries, compare_entries);
    succeeded->is_sorted = true;
    g_autofree char *line = command_line(argv);
    if (take_line(succeeded, line, id))
        return true;
    /* GNU parallel logs tabs and other controls as they are, and with -q it logs the shell too. */
    bool is_script = command_is_script(argv);
    if (is_script && !g_str_equal(line, argv[2]) && take_line(succeeded, argv[2], id))
        return true;
    if (!is_script && !strstr(line, "$'"))
        return false;
    g_autofree char *words = quote_words(argv);
    return take_line(succeeded, words, id);
}
