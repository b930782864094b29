/* Where a batch can run on Slurm: sinfo's nodes, an allocation's, and the options for srun. */

#include <math.h>

#include "io/formats/node_kinds.h"
#include "io/formats/srun_options.h"

static const char sinfo[] = "short*|2|128|512000|4:00:00|(null)\n"
                            "short*|40|64|256000|4:00:00|(null)\n"
                            "short*|3|32|128000|4:00:00|gpu:a100:2(S:0,1),gpu:v100:1,shard:8\n"
                            "long|10|16|64000|infinite|(null)\n"
                            "empty|0|0|0|1-00:00:00|(null)\n";

static void test_the_commonest_node_is_chosen(void)
{
    AllocationSize most;
    g_assert_true(node_kinds_choose(sinfo, NULL, false, &most, NULL));
    g_assert_true(most.cores == 64 && most.memory == 256000 * 0x1p20 && most.seconds == 14400);
    g_assert_true(node_kinds_choose(sinfo, NULL, true, &most, NULL));
    g_assert_true(most.cores == 32 && most.gpus == 3);
    g_assert_true(node_kinds_choose(sinfo, "empty,long", false, &most, NULL));
    g_assert_true(most.cores == 16 && isinf(most.seconds));
    g_assert_false(node_kinds_choose(sinfo, "long", true, &most, NULL));
    g_assert_false(node_kinds_choose(sinfo, "empty", false, &most, NULL));
    g_assert_false(node_kinds_choose("long|10|16|64000|infinite|\n", NULL, false, &most, NULL));
}

static void test_the_nodes_of_an_allocation_get_their_cpus(void)
{
    g_auto(GStrv) nodes = node_kinds_of_allocation("n[01-02],big", "4(x2),64");
    g_assert_cmpstrv(nodes, ((const char *[]){"n01=4", "n02=4", "big=64", NULL}));
    const char *const wrong[] = {"4", "4(x4)", "4,x,4", "", "4(x99999999999999999999)"};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++)
        g_assert_null(node_kinds_of_allocation("n[1-3]", wrong[i]));
}

static char **normalise(const char *line)
{
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    return srun_options_normalise(words, NULL);
}

static void test_each_option_becomes_one_word(void)
{
    g_auto(GStrv) words = normalise("-p a -pb -C avx2 --mem 4G --exclusive -c8 --gres=gpu:a100:2");
    g_assert_cmpstrv(
        words, ((const char *[]){"--partition=a", "--partition=b", "-Cavx2", "--mem=4G",
                                 "--exclusive", "--cpus-per-task=8", "--gres=gpu:a100:2", NULL}));
    g_assert_cmpstr(srun_options_value(words, " --partition "), ==, "b");
    SlurmTarget target = {.most.cores = 64};
    srun_options_read(words, &target);
    g_assert_true(target.most.cores == 8 && target.has_cores && target.has_memory &&
                  target.has_gpus && !target.has_time);
    const char *const refused[] = {"hostname", "-N2",    "--mem=1G true",
                                   "-- true",  "-o log", "--pty"};
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        g_assert_null(normalise(refused[i]));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/node-kinds/partition", test_the_commonest_node_is_chosen);
    g_test_add_func("/node-kinds/allocation", test_the_nodes_of_an_allocation_get_their_cpus);
    g_test_add_func("/node-kinds/options", test_each_option_becomes_one_word);
    return g_test_run();
}
