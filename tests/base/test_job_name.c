#include "check.h"

#include "base/job_name.h"

#define UUID "0b5e7c1a-93D2-4f6e-8a10-5c2d9e7f4b31"

static void default_names_and_uuids_are_no_names(void)
{
    const char *const none[] = {"",  "wrap",        "sbatch",     "bash",        "STDIN",
                                "R", "interactive", "python3.11", ("run_" UUID), UUID};
    for (size_t i = 0; i < G_N_ELEMENTS(none); i++)
        g_assert_false(job_name_is_own(none[i]));
    const char *const own[] = {"wrapper", "align_12",     "r1",     "run.sh",
                               "12",      "2024-01-02-a", "shuffle"};
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
        g_assert_true(job_name_is_own(own[i]));
}

static void workflow_engines_are_known_by_name_or_comment(void)
{
    g_assert_true(job_name_is_of_workflow("nf-ALIGN_(7)", ""));
    g_assert_true(job_name_is_of_workflow(UUID, ""));
    g_assert_true(job_name_is_of_workflow("mine", "rule_align_wildcards_a"));
    g_assert_false(job_name_is_of_workflow("conf-sweep", "by the rule_book"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(default_names_and_uuids_are_no_names);
    ADD_TEST(workflow_engines_are_known_by_name_or_comment);
    return g_test_run();
}
