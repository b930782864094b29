#include "drivers/slurm/probe.h"

#include "drivers/slurm/setup.h"

/* How packaging/slurm/brim_guard.lua refuses a job, and what it adds if it sees no changes. */
#define GUARD_ANSWER "Only brim moves jobs into the partition"
#define GUARD_REPLACED "slurm_job_modify"

static void block(GArray *findings, char *text)
{
    Finding finding = {FEATURE_OVERCOMMIT, true, NULL, NULL};
    finding.text = text;
    g_array_append_val(findings, finding);
}

static void probe_guard(const Control *control, const char *over, GArray *findings)
{
    g_autoptr(GError) refusal = NULL;
    if (control_test_submission(control, over, &refusal) || !strstr(refusal->message, GUARD_ANSWER))
        block(findings,
              g_strdup_printf("no guard keeps users out of %s (%s). Copy share/brim/brim_guard.lua "
                              "to /etc/slurm, and end job_submit.lua there with: "
                              "dofile(\"/etc/slurm/brim_guard.lua\").protect(\"%s\")",
                              over, refusal ? refusal->message : "Slurm would take a job", over));
    else if (strstr(refusal->message, GUARD_REPLACED))
        block(findings, g_strdup("job_submit.lua must call the guard after it has defined "
                                 "slurm_job_modify, or users can move their own jobs"));
}

/* A moved job would be refused, or count against other limits and another fair share. */
static void probe_associations(const Control *control, const char *partitions, GArray *findings)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) text = control_read_associations(control, &error);
    if (!text) {
        block(findings, g_strdup_printf("cannot read the associations: %s", error->message));
        return;
    }
    for (const char *at = text->str; (at = strstr(at, " Partition="));) {
        at += strlen(" Partition=");
        g_autofree char *name = g_strndup(at, strcspn(at, " \n"));
        if (slurm_list_has(partitions, name)) {
            block(findings, g_strdup_printf("users have associations for the partition %s, whose "
                                            "limits and fair share a moved job would leave",
                                            name));
            return;
        }
    }
}

void probe_overcommit(const Control *control, const char *partitions, const char *over,
                      GArray *findings)
{
    probe_guard(control, over, findings);
    probe_associations(control, partitions, findings);
}
