#include "check.h"
#include "io/formats/exposition.h"

static void describe(void *all, GHashTable *labels, double value, double time)
{
    const char *pod = g_hash_table_lookup(labels, "pod");
    g_string_append_printf(all, "%s[%s]=%g@%.3f ", (char *)g_hash_table_lookup(labels, "__name__"),
                           pod ? pod : "-", value, time);
}

static char *read_text(const char *text, GError **error)
{
    g_autoptr(Source) source = source_of_text("reply", text, strlen(text));
    GString *all = g_string_new("");
    return g_string_free(all, !exposition_read(source, describe, all, error));
}

static void samples_are_read_in_each_spelling_that_the_format_allows(void)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *all = read_text("# HELP a b\n\n"
                                     "a{x=\"1\",pod=\"p\"} 1.5e+03 1700000000250\r\n"
                                     "  b:c \t2\n"
                                     "d { pod = \"q, }#\\\"\\\\\\n\" , } +Inf -1000\n"
                                     "e{}NaN",
                                     &error);
    g_assert_no_error(error);
    g_assert_cmpstr(
        all, ==, "a[p]=1500@1700000000.250 b:c[-]=2@nan d[q, }#\"\\\n]=inf@-1.000 e[-]=nan@nan ");
}

static void what_is_no_sample_is_refused_with_its_line(void)
{
    for (const char *const *line = WORDS("<html>", "a", "a 1x", "a 1 2 3", "a 1 2.5", "a{pod=p} 1",
                                         "a{pod=\"p} 1", "a{pod=\"p\\", "a{pod=\"p\" x=\"q\"} 1",
                                         "a{pod=\"p\"}", "a{,} 1", "{a=\"b\"} 1");
         *line; line++) {
        g_autofree char *text = g_strconcat("good 1\n", *line, "\n", NULL);
        g_autoptr(GError) error = NULL;
        g_assert_null(read_text(text, &error));
        assert_refused(&error, "reply:2: is not a sample");
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(samples_are_read_in_each_spelling_that_the_format_allows);
    ADD_TEST(what_is_no_sample_is_refused_with_its_line);
    return g_test_run();
}
