/* brim. It must start quickly, so commands that need heavy libraries are in helper programs. */

#include "apps/cli/front.h"

#define HISTORY NULL, "brim-history"
#define KUBE NULL, "brim-kube"
#define SLURM NULL, "brim-slurm"
#define STUDY NULL, "brim-study"

static const Verb verbs[] = {
    {"run", command_run, NULL, "run many commands, as many at once as the machine has room for"},
    {"submit", command_submit, NULL, "add a command to the queue, and print its id"},
    {"exec", command_exec, NULL, "run one command here, once the machine has room for it"},
    {"make", command_make, NULL, "run make with no -j to choose, within the machine's memory"},
    {"build", command_build, NULL, "the same for ninja, cmake, cargo and snakemake"},
    {"ls", command_ls, NULL, "list jobs, with their predicted starts and ends"},
    {"show", command_show, NULL, "show all that is known of a job"},
    {"why", command_why, NULL, "say why a job is waiting"},
    {"log", command_log, NULL, "print a job's output"},
    {"wait", command_wait, NULL, "wait for jobs to end"},
    {"attach", command_attach, NULL, "follow a batch in the queue, and print its output"},
    {"edit", command_edit, NULL, "change jobs that wait"},
    {"cancel", command_cancel, NULL, "end jobs, with all of their processes"},
    {"retry", command_retry, NULL, "queue ended jobs again"},
    {"pause", command_pause, NULL, "pause jobs, or the whole queue"},
    {"resume", command_resume, NULL, "let paused jobs, or the whole queue, go on"},
    {"drain", command_drain, NULL, "start no more jobs, and wait for the running ones"},
    {"group", command_group, NULL, "list named groups of jobs, or set one's limit"},
    {"status", command_status, NULL, "show the daemon and the machine's load"},
    {"gc", command_gc, NULL, "remove old jobs and their logs"},
    {"salvage", HISTORY, "copy what can be read of a damaged store into a new file"},
    {"stop", command_stop, NULL, "stop the daemon, and leave jobs running"},
    {"serve", command_serve, NULL, "run the daemon in the foreground, with a dashboard and an API"},
    {"watch", command_watch, NULL, "learn from all processes on this machine"},
    {"eta", command_eta, NULL, "say when any process will end"},
    {"top", NULL, "brim-top", "show processes and jobs live, with their ETAs"},
    {"import", HISTORY, "learn run times from accounting logs"},
    {"predict", HISTORY, "say how long a job or a command would take"},
    {"advise", HISTORY, "say how much memory, time and how many CPUs a job should ask for"},
    {"waste", STUDY, "show what jobs held and did not use, and what to ask for instead"},
    {"train", STUDY, "train the forecaster of CPU use, on traces or on your own jobs"},
    {"attest", STUDY, "measure this machine's watts and speed"},
    {"export", HISTORY, "write your jobs' CPU use as a trace"},
    {"eval runtime", STUDY, "score run-time predictors on a log"},
    {"eval memory", STUDY, "show what advised memory requests would save, and at what risk"},
    {"eval limits", STUDY, "show the same for advised time limits"},
    {"eval usage", STUDY, "score forecasters of CPU use on a trace"},
    {"eval peak", STUDY, "show how many cores overcommitting would free, and at what risk"},
    {"replay admit", STUDY, "show how full each policy keeps a host, and how often it overloads"},
    {"replay place", STUDY, "show what better placement would save in time and energy"},
    {"replay reclaim", STUDY, "show how much requested CPU Kubernetes nodes could lend"},
    {"replay backfill", STUDY, "show what brim's advice to Slurm would do for waits"},
    {"slurm check", SLURM, "say what this cluster's configuration lets brim do"},
    {"slurm serve", SLURM, "learn from the cluster, and advise it"},
    {"slurm report", SLURM, "show what brim did or would have done, and how well it predicts"},
    {"slurm undo", SLURM, "take back all of brim's changes"},
    {"slurm eta", SLURM, "say when jobs of the cluster will start and end"},
    {"agent", SLURM, "send this node's samples to the cluster's brim"},
    {"kube check", KUBE, "say what a Kubernetes cluster and brim's rights in it allow"},
    {"kube report", KUBE, "show how many requested cores each node could reclaim"},
    {"kube advise", KUBE, "say what a workload's containers should request, as patches"},
    {"kube waste", KUBE, "show what pods requested and did not use"},
    {"kube serve", KUBE, "offer the CPU that pods leave unused to batch pods"},
    {"kube status", KUBE, "show what each node offers, and brim's latest changes"},
    {"kube undo", KUBE, "take that offer off all nodes"},
    {0},
};

/* `advise --kube` is `kube advise`, and likewise for waste. */
static void move_kube_first(char **words)
{
    if (g_strcmp0(*words, "advise") && g_strcmp0(*words, "waste"))
        return;
    for (size_t i = 1; words[i] && !g_str_equal(words[i], "--"); i++) {
        if (!g_str_equal(words[i], "--kube"))
            continue;
        char *group = words[i] + strlen("--");
        memmove(words + 1, words, i * sizeof *words);
        *words = group;
        return;
    }
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    move_kube_first(argv + 1);
    return front_main(verbs, argv + 1);
}
