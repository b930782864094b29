#include "check.h"

#include "io/formats/slurm_state.h"

#define MARK "\037Mark"
#define REST "|N/A|N/A|N/A|N/A||(null)|(null)|(null)|N/A|N/A|"

static GString *marked(const char *rows)
{
    GString *text = g_string_new(rows);
    g_string_replace(text, "|", MARK, 0);
    g_string_replace(text, "<bar>", "|", 0);
    return text;
}

static void jobs_are_read_whatever_their_names_hold(void)
{
    g_autoptr(SlurmState) state = slurm_state_new(0);
    g_autoptr(GError) error = NULL;
    g_assert_true(slurm_state_read_jobs(
        state,
        marked(
            "4|4|N/"
            "A|RUNNING|7|ann|main|n1|1|2|cpu=2,mem=1.5G,node=1|1-02:00:00|0:00|None|5|10|20|OK" REST
            "No-Brim|a\n9<bar>\x1f|physics|normal|(null)|\n"
            "6|6|3-9|PENDING|7|ann|a,b||1|1|cpu=1,mem=100M,gres/"
            "gpu=1|UNLIMITED|1:30|Priority|8|10|N/A|OK" REST "(null)||physics|normal||\n"),
        MARK, &error));
    const SlurmJob *running = slurm_job(state, "4"), *waiting = slurm_job(state, "6_3");
    g_assert_cmpstr(running->name, ==, "a\n9|\x1f");
    g_assert_true(running->limit == 93600 && running->memory == 1.5 * 0x1p30 && running->opts_out &&
                  running->is_sharable);
    g_assert_true(isnan(waiting->limit) && isnan(waiting->start) && waiting->time_min == 90 &&
                  !waiting->is_sharable);
    g_assert_true(waiting == (const SlurmJob *)state->jobs->data);
}

static void each_release_is_asked_for_the_fields_that_it_has(void)
{
    const struct {
        const char *release, *field, *shared, *exclusive, *last;
    } cases[] = {{"22.05.8", "OverSubscribe", "OK", "USER", ""},
                 {"25.11.0", "OverSubscribe", "OK", "NO", "n[1-2]|"},
                 {"26.05.3", ",Exclusive:", "NO", "USER", "n[1-2]|"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(SlurmState) state = slurm_state_new(0);
        slurm_state_read_config(
            state, g_string_append(g_string_new("SLURM_VERSION = "), cases[i].release));
        g_autofree char *format = slurm_jobs_format(state, MARK);
        assert_mentions(format, cases[i].field);
        g_assert_cmpint(!strstr(format, "ExcNodes"), ==, !*cases[i].last);
        g_assert_cmpint(!slurm_exclusions_format(state), !=, !*cases[i].last);
        g_autoptr(GString) rows = g_string_new("");
        for (int id = 1; id <= 2; id++)
            g_string_append_printf(
                rows,
                "%d|%d|N/A|PENDING|7|ann|main||1|1|cpu=1|1:00|0:00|None|5|10|20|%s" REST
                "|x|a|q||%s\n",
                id, id, id == 1 ? cases[i].shared : cases[i].exclusive, cases[i].last);
        g_assert_true(slurm_state_read_jobs(state, marked(rows->str), MARK, NULL));
        if (slurm_exclusions_format(state))
            slurm_state_read_exclusions(state, g_string_new("2 \n1 n[1-2]\n9 n3\n"));
        g_assert_true(slurm_job(state, "1")->is_sharable && !slurm_job(state, "2")->is_sharable);
        g_assert_cmpstr(slurm_job(state, "1")->excluded, ==, "n[1-2]");
    }
}

/* A job that seemed to be gone would have its change closed, and never undone. */
static void output_that_is_cut_short_is_refused(void)
{
    g_autoptr(SlurmState) state = slurm_state_new(0);
    g_autoptr(GError) error = NULL;
    g_assert_false(slurm_state_read_jobs(state, marked("4|4|N/A|RUNNING|7"), MARK, &error));
    assert_refused(&error, "cannot read what squeue printed");
}

static void a_node_has_all_its_partitions_and_is_in_service_only_when_plain(void)
{
    g_autoptr(SlurmState) state = slurm_state_new(0);
    g_assert_true(slurm_state_read_nodes(
        state,
        marked("n1|a|main|mixed|3/1/0/4|4000|1000|7|1:2:2|\nn1|a|over|mixed|3/1/0/"
               "4|4000|1000|7|1:2:2|\n"
               "n2|b|main|allocated+drain|4/0/0/4|4000|0|1|1:4:2|\n"),
        MARK, NULL));
    const SlurmNode *node = slurm_node(state, "n1");
    g_assert_true(slurm_list_has(node->partitions, "over") &&
                  !slurm_list_has(node->partitions, "ove"));
    g_assert_true(node->is_in_service && node->cpus == 4 && node->allocated == 3 &&
                  node->free_memory == 3000 * 0x1p20);
    g_assert_true(node->cores == 2 && slurm_node(state, "n2")->cores == 4);
    g_assert_false(slurm_node(state, "n2")->is_in_service);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(jobs_are_read_whatever_their_names_hold);
    ADD_TEST(each_release_is_asked_for_the_fields_that_it_has);
    ADD_TEST(output_that_is_cut_short_is_refused);
    ADD_TEST(a_node_has_all_its_partitions_and_is_in_service_only_when_plain);
    return g_test_run();
}
