#include "apps/cli/run/foreign_options.h"

#include "base/command.h"

typedef struct {
    const char *names;
    const char *text;
} Row;

static const Row synonyms[] = {
    {" -P --max-procs ", "--jobs"},
    {" --timeout ", "--limit"},
    {" --lb --linebuffer --line-buffered --linebuffered -u --ungroup ", "--line-buffer"},
    {" --keeporder ", "--keep-order"},
    {" --dryrun --dr ", "--dry-run"},
    {" --halt-on-error ", "--halt"},
    {" --jl ", "--joblog"},
    {" --resume-failed ", "--resume"},
    {" --result --res ", "--results"},
    {" --tag-string ", "--tagstring"},
    {" --argfile ", "--arg-file"},
    {" --col-sep ", "--colsep"},
    {" --xapply ", "--link"},
    {" -i --replace ", "--placeholder"},
    {" --max-replace-args ", "--records"},
    {" --block-size --blocksize ", "--block"},
    {" --spreadstdin ", "--pipe"},
    {" --will-cite --no-notice --gnu --group --bar --eta --progress -r --no-run-if-empty ", ""},
};

static const Row alternatives[] = {
    {" --bg --fg --semaphore --wait --id ",
     "`brim submit` puts a command into the queue, and `brim wait` waits for it"},
    {" -S --sshlogin --sshloginfile --slf --onall --nonall --ssh --transfer --transferfile --tf "
     "--return --trc --cleanup --basefile --bf --filter-hosts --sshdelay ",
     "--on slurm runs jobs on a cluster, and a job can call ssh, as in: brim run -- ssh {} uptime "
     "::: HOST..."},
    {" --load --noswap ", "it always watches the load, and --leave-cpus N keeps cores free"},
    {" --memfree --memsuspend ",
     "--mem SIZE holds memory for each job, and --leave-mem SIZE keeps some free"},
    {" --nice ", "jobs get your nice value, as in: nice -n 10 brim run ..."},
    {" --wd --workdir --work-dir ", "start the command with cd, as in 'cd {//} && COMMAND'"},
    {" --env --record-env ", "jobs get all exported variables and functions"},
    {" --tmpdir --tempdir --compress ", "output waits in BRIM_HOME, and input in TMPDIR"},
    {" --pipepart --pipe-part ", "use --pipe < FILE"},
    {" --recstart --recend --regexp --remove-rec-sep --rrs ",
     "--pipe cuts at the ends of lines, or at NUL with -0; for records of 4 lines, use such as "
     "-N 4000"},
    {" --round-robin --roundrobin --round --tee --shard --bin --group-by --block-timeout ",
     "--pipe starts one job for each block"},
    {" --cat --fifo ", "with --pipe, /dev/stdin is a file that has the block"},
    {" -L -l --max-lines ", "-N COUNT gives each job that many lines"},
    {" -s --max-chars -x --exit ", "--max-args N limits the arguments of a job"},
    {" -E -e --eof ", "cut the input first, as in: sed '/^END$/,$d' FILE | brim run ..."},
    {" --skip-first-line ", "--header : takes the first line for headings"},
    {" --trim ", "cells are trimmed with --colsep or --csv, and whole lines never"},
    {" --shuf ", "shuffle the input, as in: shuf FILE | brim run --in-order ..."},
    {" --filter ", "filter the input first, as in: grep PATTERN FILE | brim run ..."},
    {" --rpl --parens ", "--plus has placeholders such as {%.ext} and {/old/new}"},
    {" --extensionreplace --er --basenamereplace --bnr --dirnamereplace --dnr --seqreplace "
     "--basenameextensionreplace --bner ",
     "only {} can be renamed, with -I"},
    {" --slotreplace --process-slot-var ", "a job's slot is {%}, and also in $BRIM_SLOT"},
    {" --arg-sep --arg-file-sep ", "-a FILE reads arguments of any text"},
    {" --files --output-as-files ", "--results DIR keeps each job's output in files"},
    {" --ctag --ctagstring --color --colour --latest-line --ll ", "use --tag and --line-buffer"},
    {" -p ", "--partition names one of Slurm, and --dry-run prints the commands"},
    {" -A -c --constraint --cpus-per-task --exclusive --mem-per-cpu --nodelist --reservation ",
     "pass it on to srun, as in: brim run --on slurm --slurm '--constraint=avx2' ..."},
    {" --gres --gpus ", "--resource gpu=1 gives each job a GPU, also with --on slurm"},
    {" --array --nodes --ntasks ",
     "each argument is a job, as in: brim run --on slurm --max-nodes 4 -- ./fit {} ::: $(seq 100)"},
    {" -v -t --verbose --interactive ",
     "--dry-run prints the commands, and --joblog - prints each as it ends"},
    {" --tty -o --open-tty --tmux --tmuxpane ",
     "jobs have no terminal, and --line-buffer shows their output as it comes"},
    {" --retry-failed ", "repeat the command with --resume"},
    {" --termseq --term-seq ", "a job gets SIGTERM, and SIGKILL after 5 seconds"},
    {" --sql --sqlmaster --sqlworker --sqlandworker ", "--joblog FILE has a row for each job"},
    {" -J --profile ", "settings come from its config file and from BRIM_ variables"},
};

static const char *find(const Row *rows, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (command_word_in(name, rows[i].names))
            return rows[i].text;
    return NULL;
}

const char *foreign_option_synonym(const char *name)
{
    return find(synonyms, G_N_ELEMENTS(synonyms), name);
}

bool foreign_option_refuse(const char *name, GError **error)
{
    const char *advice = find(alternatives, G_N_ELEMENTS(alternatives), name);
    return advice ? error_set(error, ERROR_USAGE, "brim has no %s: %s", name, advice)
                  : error_set(error, ERROR_USAGE, "unknown option %s; see `brim run --help`", name);
}
