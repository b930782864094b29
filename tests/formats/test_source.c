#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include "check.h"
#include "io/formats/source.h"
#include "io/formats/text.h"

#define MARK "\357\273\277"

typedef struct {
    Source *source;
    int writer;
} Pipe;

static Pipe open_pipe(Source *(*opener)(const char *, GError **))
{
    int ends[2];
    g_assert_cmpint(pipe2(ends, O_CLOEXEC), ==, 0);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", ends[0]);
    Pipe opened = {opener(path, NULL), ends[1]};
    close(ends[0]);
    return opened;
}

static void put(const Pipe *to, const void *bytes, size_t length)
{
    g_assert_cmpint(write(to->writer, bytes, length), ==, (ssize_t)length);
}

/* Each line that can be had without waiting, followed by a slash. */
static void take_ready(Source *source, GString *lines)
{
    GError *error = NULL;
    for (const char *line; source_is_ready(source) && (line = source_line(source, &error));)
        g_string_append_printf(lines, "%s/", line);
    g_assert_no_error(error);
}

static void a_line_comes_as_soon_as_its_ending(void)
{
    const char *const steps[][2] = {{"\n", "/"}, {"a", ""},           {"\r", "a/"},
                                    {"\n", ""},  {"b\nc\rd", "b/c/"}, {"\r\n\r", "d//"}};
    Pipe slow = open_pipe(source_open);
    g_autoptr(Source) source = slow.source;
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        g_autoptr(GString) lines = g_string_new("");
        put(&slow, steps[i][0], strlen(steps[i][0]));
        take_ready(source, lines);
        g_assert_cmpstr(lines->str, ==, steps[i][1]);
    }
    put(&slow, "e\r", 2);
    g_assert_cmpstr(source_line(source, NULL), ==, "e");
    g_assert_cmpuint(source_line_number(source), ==, 7);
    g_assert_false(source_is_ready(source));
    close(slow.writer);
    g_assert_true(source_is_ready(source));
    g_assert_null(source_line(source, NULL));
}

/* As two members, the way that cat joins gzip files. */
static GString *packed(const char *text)
{
    g_autofree char *path = scratch_file("packed", "");
    size_t half = strlen(text) / 2;
    for (size_t part = 0; part < 2; part++) {
        gzFile file = gzopen(path, "a");
        gzwrite(file, text + part * half, (unsigned)(part ? strlen(text) - half : half));
        gzclose(file);
    }
    return text_read(path, 1 << 24, NULL);
}

static void lines_are_the_same_however_the_bytes_arrive(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
    for (int round = 0; round < 400; round++) {
        g_autofree char *body = random_text(random, "ab\r\n\357", round % 100 == 1 ? 300000 : 30);
        g_autofree char *text = g_strconcat(round % 3 ? "" : MARK, body, NULL);
        g_autoptr(GString) bytes = round % 2 ? packed(text) : g_string_new(text);
        g_autoptr(GString) expected = g_string_new(body), lines = g_string_new("");
        g_auto(GStrv) parts = g_strsplit(body, "\r\n", -1);
        g_autofree char *joined = g_strdelimit(g_strjoinv("/", parts), "\r\n", '/');
        g_string_append(g_string_assign(expected, joined),
                        *joined && !g_str_has_suffix(joined, "/") ? "/" : "");
        Pipe slow = open_pipe(source_open);
        g_autoptr(Source) source = slow.source;
        for (size_t at = 0, length; at < bytes->len; at += length) {
            length = (size_t)g_rand_int_range(random, 1, bytes->len > 1000 ? 50000 : 4);
            put(&slow, bytes->str + at, length = MIN(length, bytes->len - at));
            take_ready(source, lines);
        }
        close(slow.writer);
        take_ready(source, lines);
        g_assert_cmpstr(lines->str, ==, expected->str);
    }
}

static void records_are_literal(void)
{
    const char bytes[] = "\037\213a\r\n\0\0" MARK "b\0c";
    Pipe slow = open_pipe(source_open_records);
    g_autoptr(Source) source = slow.source;
    g_autoptr(GString) lines = g_string_new("");
    put(&slow, bytes, sizeof bytes - 1);
    take_ready(source, lines);
    g_assert_cmpstr(lines->str, ==, "\037\213a\r\n//" MARK "b/");
    close(slow.writer);
    g_assert_cmpstr(source_line(source, NULL), ==, "c");
    g_assert_null(source_line(source, NULL));
}

static void joined_files_lose_each_mark(void)
{
    g_autofree char *path = scratch_file("text", MARK "a\n" MARK "b\n");
    g_autoptr(Source) source = source_open(path, NULL);
    g_autoptr(GString) lines = g_string_new("");
    take_ready(source, lines);
    g_assert_cmpstr(lines->str, ==, "a/b/");
}

static void gzip_that_is_cut_or_followed_by_text_is_refused(void)
{
    for (int is_cut = 0; is_cut < 2; is_cut++) {
        g_autoptr(GString) bytes = packed("a\nb\n");
        g_autofree char *path = scratch_file("bad", NULL);
        g_string_append(g_string_truncate(bytes, bytes->len - (size_t)is_cut), is_cut ? "" : "c\n");
        g_assert_true(g_file_set_contents(path, bytes->str, (gssize)bytes->len, NULL));
        GError *error = NULL;
        g_autoptr(Source) source = source_open(path, &error);
        while (!error && source_line(source, &error))
            continue;
        assert_refused(&error, "cut short or damaged");
    }
}

static void no_break_spaces_count_as_blanks(void)
{
    char edges[] = "\u00a0 \u202f\u00e0\u00a0b\u00a0\t\u00a0", all[] = "\u00a0\u00e0\u202fb";
    g_assert_cmpstr(text_trim(edges), ==, "\u00e0\u00a0b");
    g_assert_cmpstr(text_plain_spaces(all), ==, " \u00e0 b");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(a_line_comes_as_soon_as_its_ending);
    ADD_TEST(lines_are_the_same_however_the_bytes_arrive);
    ADD_TEST(records_are_literal);
    ADD_TEST(joined_files_lose_each_mark);
    ADD_TEST(gzip_that_is_cut_or_followed_by_text_is_refused);
    ADD_TEST(no_break_spaces_count_as_blanks);
    return g_test_run();
}
