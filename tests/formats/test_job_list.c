#include <fcntl.h>
#include <unistd.h>

#include "base/command.h"
#include "check.h"
#include "io/formats/job_list.h"

static GString *warnings;

G_GNUC_PRINTF(1, 2) static void note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(warnings, format, arguments);
    va_end(arguments);
}

static JobList *open_list(JobSource source, GError **error)
{
    g_string_truncate(warnings, 0);
    source.shell = "sh";
    source.format.warn = note;
    source.format.command = source.command;
    return job_list_new(&source, error);
}

/* The commands that have come, with " / " between them. */
static char *take_all(JobList *list)
{
    GString *lines = g_string_new("");
    for (char **argv; (argv = job_list_next(list, NULL)); g_strfreev(argv)) {
        g_autofree char *line = command_line((const char *const *)argv);
        g_string_append_printf(lines, "%s%s", lines->len ? " / " : "", line);
    }
    return g_string_free(lines, false);
}

/* warning is a part of what it must say, or NULL if it must say nothing. */
static void assert_jobs(JobSource source, const char *expected, const char *warning)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(JobList) list = open_list(source, &error);
    g_assert_no_error(error);
    g_autofree char *lines = take_all(list);
    g_assert_cmpstr(lines, ==, expected);
    if (warning ? !strstr(warnings->str, warning) : warnings->len != 0)
        g_error("%s warned: '%s'", expected, warnings->str);
}

static void assert_list_refused(JobSource source, const char *message)
{
    GError *error = NULL;
    g_assert_null(open_list(source, &error));
    assert_refused(&error, message);
}

static JobSource of_words(const char *const *command, const char *const *words)
{
    static ArgumentGroup group;
    group = (ArgumentGroup){words, .count = g_strv_length((char **)words)};
    return (JobSource){command, &group, .group_count = 1};
}

static JobSource of_sheet(const char *const *command, const char *text)
{
    static ArgumentGroup group;
    g_free((char *)group.path);
    group.path = scratch_file("sheet", text);
    return (JobSource){command, &group, 1, .format = {.is_csv = true, .has_header = true}};
}

static void a_sheet_is_read_however_it_was_saved(void)
{
    static const char *const cases[][2] = {
        {"id,my file\ns1,a b.fq\ns2,\"c,d.fq\"\n"},
        {"\xef\xbb\xbf\"id\",\"my file\"\r\n\"s1\",\"a b.fq\"\r\n\"s2\",\"c,d.fq\""},
        {"ID;My_File;\rs1; a b.fq ;\r;;\rs2;c,d.fq;\r"},
        {"sep=;\nid;my file\ns1;a b.fq\ns2;c,d.fq\n"},
        {"#id\tmy file\ns1\ta b.fq\n# a note\n#id\tmy file\ns2\tc,d.fq\n"},
        {"my file,note,id\na b.fq,\"two\n\nlines\",s1\n\"c,d.fq\",,s2\n"},
        {"Run 7,\n\nid,my file\ns1,a b.fq\ns2,\"c,d.fq\"\n", "sheet:3: this is the header"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_jobs(of_sheet(WORDS("p", "{id}", "{my-file.}"), cases[i][0]),
                    "p s1 'a b' / p s2 c,d", cases[i][1]);
}

static void a_doubtful_sheet_names_its_line(void)
{
    const char *const *command = WORDS("p", "{a}", "{b}");
    assert_list_refused(of_sheet(command, "a,b\n1,2\n1,2,3\n"), "sheet:3: has 3 cells");
    assert_list_refused(of_sheet(command, "a,b\n1,2\nSaved today\n"), "sheet:3: has 1 cell");
    assert_list_refused(of_sheet(command, "a,b\n1,\"2\n3,4\n"), "sheet:2: has a quote");
    assert_list_refused(of_sheet(command, "a,b,a\n1,2,3\n"), "two columns");
    assert_list_refused(of_sheet(WORDS("p $(( {b} ))"), "a,b\n1,2\n3,x y\n"), "sheet:3: the arg");
    assert_jobs(of_sheet(command, "a,b\n1,2\nTotal,\n"), "p 1 2 / p Total ''", "sheet:3: {b} is");
    assert_jobs(of_sheet(command, "a,c\n1,2\n"), "p 1 '{b}'", "the headings are 'a', 'c'");
}

static void rows_may_differ_in_width_without_a_header(void)
{
    JobSource source = of_words(WORDS("p"), WORDS("a b", "c", "d e f"));
    source.format.separator = " ";
    assert_jobs(source, "p a b / p c / p d e f", NULL);
    source.command = WORDS("p", "{2}", "{-1}");
    assert_jobs(source, "p b b / p '' c / p e f", "{2} is empty");
}

static void literal_text_stays_and_a_likely_mistake_is_named(void)
{
    const struct {
        const char *const *command;
        const char *line, *warning;
    } cases[] = {
        {WORDS("grep", "-c", ">", "{}"), "grep -c '>' a", NULL},
        {WORDS("grep", "-E", "a{2}", "{}"), "grep -E 'a{2}' a", NULL},
        {WORDS("cut", "-d", "|", "{}"), "cut -d '|' a", NULL},
        {WORDS("find", "{}", "-exec", "p", ";"), "find a -exec p ';'", NULL},
        {WORDS("awk '{print}' ${2} {}"), "awk '{print}' ${2} a", NULL},
        {WORDS("grep", "x", "{}", ">", "b"), "grep x a '>' b", "gets '>' as an argument"},
        {WORDS("p", "$PATH/{}"), "p '$PATH/a'", "gets '$PATH/{}' as an argument"},
        {WORDS("p {1} >out{2}"), "p a >out{2}", "each job has 1 argument"},
        {WORDS("p", "{}", "{%.gz}"), "p a '{%.gz}'", "needs --plus"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_jobs(of_words(cases[i].command, WORDS("a")), cases[i].line, cases[i].warning);
    assert_list_refused(of_words(WORDS("p", "{=", "s/a//", "=}"), WORDS("a")), "no Perl");
    assert_list_refused(of_words(WORDS("p -9", "{}"), WORDS("a")), "one pair of quotes");
}

static void plus_edits_arguments(void)
{
    JobSource source = of_words(WORDS("p", "{#.*_}", "{##.*_}", "{%_.*}", "{1%%_.*}", "{//_/-}",
                                      "{/%c/$1}", "{:2}", "{:9}", "{:-x}", "{^a}", "{...}"),
                                WORDS("a_b_c"));
    source.has_plus = true;
    assert_jobs(source, "p b_c c a_b a a-b-c 'a_b_$1' b_c '' a_b_c A_b_c a_b_c", NULL);
    source.command = WORDS("p", "{%*.gz}");
    assert_list_refused(source, "no regular expression");
}

static void a_mark_is_not_sought_in_the_words_that_brim_adds(void)
{
    JobSource source = of_words(WORDS("p c {}"), WORDS("a"));
    source.mark = "c";
    assert_jobs(source, "p a {}", NULL);
}

static void many_arguments_are_divided_among_commands_that_fit(void)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autofree char *word = g_strnfill(999, 'a');
    for (int i = 0; i < 300; i++)
        g_strv_builder_add(builder, word);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    JobSource source = of_words(WORDS("p", "{}.x"), (const char *const *)words);
    source.packing = PACK_REPETITIVE;
    source.packed = 2;
    g_autoptr(JobList) list = open_list(source, NULL);
    g_assert_cmpuint(job_list_count(list), ==, 3);
    size_t count = 0;
    for (char **argv; (argv = job_list_next(list, NULL)); g_strfreev(argv))
        count += g_strv_length(argv) - 1;
    g_assert_cmpuint(count, ==, 300);
}

static void a_job_from_a_pipe_waits_for_all_its_arguments(void)
{
    int ends[2];
    g_assert_cmpint(pipe(ends), ==, 0);
    g_autofree char *path = g_strdup_printf("/dev/fd/%d", ends[0]);
    g_autoptr(JobList) list = open_list(
        (JobSource){WORDS("p"), &(ArgumentGroup){.path = path}, 1, .packed = 2, PACK_NUMBERED},
        NULL);
    g_assert_cmpint(write(ends[1], "a\nb\nc\n", 6), ==, 6);
    g_autofree char *first = take_all(list);
    g_assert_cmpstr(first, ==, "p a b");
    close(ends[1]);
    g_autofree char *last = take_all(list);
    g_assert_cmpstr(last, ==, "p c");
    close(ends[0]);
}

static void assert_blocks(BlockFormat format, const char *input, const char *expected)
{
    g_autofree char *file = scratch_file("input", input);
    int fd = open(file, O_RDONLY | O_CLOEXEC);
    g_assert_cmpint(dup2(fd, STDIN_FILENO), ==, STDIN_FILENO);
    close(fd);
    Blocks *blocks = blocks_new(format);
    g_autoptr(GString) all = g_string_new("");
    for (char *path; (path = blocks_next(blocks, true, NULL)); g_free(path)) {
        g_autofree char *text = NULL;
        g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
        g_string_append_printf(all, "[%s]", text);
    }
    g_assert_true(blocks_have_ended(blocks));
    g_assert_cmpstr(all->str, ==, expected);
    blocks_destroy(blocks);
}

static void blocks_end_where_lines_do(void)
{
    assert_blocks((BlockFormat){4, 0, 0, 1, ';'}, "a;b;c;too long;d;e",
                  "[a;b;][c;][too long;][d;e]");
    assert_blocks((BlockFormat){4, 2, 1, 1, ';'}, "h;a;;b", "[h;a;;][h;b]");
    assert_blocks((BlockFormat){4, 0, 1, 1, ';'}, "h;", "");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    warnings = g_string_new("");
    ADD_TEST(a_sheet_is_read_however_it_was_saved);
    ADD_TEST(a_doubtful_sheet_names_its_line);
    ADD_TEST(rows_may_differ_in_width_without_a_header);
    ADD_TEST(literal_text_stays_and_a_likely_mistake_is_named);
    ADD_TEST(plus_edits_arguments);
    ADD_TEST(a_mark_is_not_sought_in_the_words_that_brim_adds);
    ADD_TEST(many_arguments_are_divided_among_commands_that_fit);
    ADD_TEST(a_job_from_a_pipe_waits_for_all_its_arguments);
    ADD_TEST(blocks_end_where_lines_do);
    return g_test_run();
}
