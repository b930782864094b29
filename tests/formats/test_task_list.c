#include "check.h"
#include "io/formats/task_list.h"

static void tasks_are_counted_and_found(void)
{
    TaskList list = task_list_read("1-9:2,12,20-29%4", 21);
    g_assert_cmpuint(list.count, ==, 16);
    g_assert_cmpuint(list.at_once, ==, 4);
    g_assert_true(list.has_task);
    g_assert_cmpuint(list.place, ==, 7);
    g_assert_false(task_list_read("1-9:2,12", 4).has_task);
    g_assert_cmpuint(task_list_read("7", 7).at_once, ==, 0);
}

static void what_is_no_list_ends_it(void)
{
    const char *const *texts = WORDS("", "N/A", "5-1", "1-5:0", "%", "-3");
    for (size_t i = 0; texts[i]; i++)
        g_assert_cmpuint(task_list_read(texts[i], 1).count, ==, 0);
    g_assert_cmpuint(task_list_read("1,3,...", 1).count, ==, 2);
    g_assert_cmpuint(task_list_read("0-99999999999999999999999", 1).count, ==, 1ULL << 32);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(tasks_are_counted_and_found);
    ADD_TEST(what_is_no_list_ends_it);
    return g_test_run();
}
