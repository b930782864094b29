/* What scontrol, sinfo, squeue and sacct print, with | for the mark that ends a cell. */

#include "fuzz.h"
#include "io/formats/hostlist.h"
#include "io/formats/slurm_state.h"

#define MARK "|"

static GString *printed(const uint8_t *data, size_t size)
{
    return g_string_new_len((const char *)data, (gssize)size);
}

static void check_jobs(const SlurmState *state)
{
    for (guint i = 0; i < state->jobs->len; i++) {
        const SlurmJob *job = &g_array_index(state->jobs, SlurmJob, i);
        /* It goes into a command of scontrol. */
        g_autofree char *label = slurm_job_label(job);
        g_assert_true(*label && !label[strspn(label, G_CSET_DIGITS "_")]);
        g_assert_nonnull(slurm_job(state, label));
        g_assert_true(job->cpus >= 1 && job->time_min >= 0 && !(job->limit < 0));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(SlurmState) state = slurm_state_new(0);
    slurm_state_read_config(state, printed(data, size));
    slurm_state_read_records(state, state->partitions, printed(data, size));
    GHashTable *partition = slurm_partition(state, "main");
    g_assert_false(partition && slurm_seconds(slurm_value(partition, "MaxTime")) < 0);

    slurm_state_read_nodes(state, printed(data, size), MARK, NULL);
    for (guint i = 0; i < state->nodes->len; i++) {
        const SlurmNode *node = &g_array_index(state->nodes, SlurmNode, i);
        g_assert_true(slurm_node(state, node->name) == node);
    }
    if (slurm_state_read_jobs(state, printed(data, size), MARK, NULL))
        check_jobs(state);
    slurm_state_read_exclusions(state, printed(data, size));

    g_autofree char *text = fuzz_text(data, size);
    g_auto(GStrv) names = hostlist_expand(text, 100);
    g_assert_true(!names || g_strv_length(names) <= 100);
    g_autoptr(GString) table = slurm_plain_table(text, MARK, 1);
    g_assert_null(strpbrk(table->str, "\t\r\"'"));
    return 0;
}
