#include "io/store/warnings.h"

static GMutex lock;
static GSList *warnings;

static void add(const char *text)
{
    g_mutex_lock(&lock);
    if (!g_slist_find_custom(warnings, text, (GCompareFunc)strcmp)) {
        warnings = g_slist_append(warnings, g_strdup(text));
        g_printerr("brim: %s\n", text);
    }
    g_mutex_unlock(&lock);
}

void store_warn(const char *store_name, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *rest = g_strdup_vprintf(format, values);
    va_end(values);
    g_autofree char *text = g_strconcat(store_name, " ", rest, NULL);
    add(text);
}

void store_warn_of(const GError *error)
{
    add(error->message);
}

char **store_warnings(void)
{
    g_autoptr(GStrvBuilder) copy = g_strv_builder_new();
    g_mutex_lock(&lock);
    for (const GSList *each = warnings; each; each = each->next)
        g_strv_builder_add(copy, each->data);
    g_mutex_unlock(&lock);
    return g_strv_builder_end(copy);
}

void store_forget_warnings(const char *store_name)
{
    g_mutex_lock(&lock);
    for (GSList *each = warnings, *next; each; each = next) {
        next = each->next;
        if (g_str_has_prefix(each->data, store_name)) {
            g_free(each->data);
            warnings = g_slist_delete_link(warnings, each);
        }
    }
    g_mutex_unlock(&lock);
}
