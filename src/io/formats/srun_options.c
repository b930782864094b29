#include "io/formats/srun_options.h"

#include <math.h>

#include "base/command.h"

static const char *const long_names[][2] = {
    {"-p", "--partition"}, {"-t", "--time"},   {"-c", "--cpus-per-task"}, {"-G", "--gpus"},
    {"-N", "--nodes"},     {"-n", "--ntasks"}, {"-o", "--output"},        {"-e", "--error"},
    {"-i", "--input"},     {"-l", "--label"},  {"-u", "--unbuffered"},    {"-Q", "--quiet"},
    {"-v", "--verbose"},   {"-D", "--chdir"}};

static const struct {
    const char *names;
    const char *reason;
} refused[] = {
    {" --nodes --ntasks --ntasks-per-node --array --multi-prog --jobid ",
     "brim asks for one node at a time, up to --max-nodes"},
    {" --output --error --input --label --unbuffered --pty --quiet --verbose --test-only ",
     "brim reads srun's input and output itself"},
    {" --chdir --export ", "jobs get the folder and the variables of `brim run`"},
};

static char *long_form(const char *word)
{
    for (size_t i = 0; i < G_N_ELEMENTS(long_names); i++)
        if (g_str_has_prefix(word, long_names[i][0]))
            return g_strconcat(long_names[i][1], word[2] ? "=" : NULL, word + 2, NULL);
    return g_strdup(word);
}

char **srun_options_normalise(char *const *words, GError **error)
{
    g_autoptr(GStrvBuilder) options = g_strv_builder_new();
    while (*words) {
        g_autofree char *word = long_form(*words++);
        g_autofree char *name = g_strndup(word, strcspn(word, "="));
        if (*word != '-' || !word[1] || g_str_equal(word, "--")) {
            error_set(error, ERROR_USAGE, "--slurm: '%.60s' is not an option of srun", word);
            return NULL;
        }
        for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
            if (command_word_in(name, refused[i].names) &&
                !error_set(error, ERROR_USAGE, "--slurm cannot take %s: %s", name,
                           refused[i].reason))
                return NULL;
        /* srun would take a value that its option does not want for the command to run. */
        bool is_long = word[1] == '-', is_bare = is_long ? !strchr(word, '=') : !word[2];
        bool takes_next = is_bare && *words && **words != '-';
        g_autofree char *whole =
            takes_next ? g_strconcat(word, is_long ? "=" : "", *words++, NULL) : g_strdup(word);
        g_strv_builder_add(options, whole);
    }
    return g_strv_builder_end(options);
}

const char *srun_options_value(char *const *options, const char *names)
{
    const char *value = NULL;
    for (; *options; options++) {
        size_t length = strcspn(*options, "=");
        g_autofree char *name = g_strndup(*options, length);
        if (command_word_in(name, names))
            value = *options + length + ((*options)[length] == '=');
    }
    return value;
}

void srun_options_read(char *const *options, SlurmTarget *target)
{
    const char *cores = srun_options_value(options, " --cpus-per-task ");
    const char *resources = srun_options_value(options, " --gres ");
    double stated = cores ? g_ascii_strtod(cores, NULL) : NAN;
    target->most.cores = stated >= 1 && stated <= G_MAXINT ? stated : target->most.cores;
    target->has_cores = cores || srun_options_value(options, " --exclusive --cpus-per-gpu ");
    target->has_memory = srun_options_value(options, " --mem --mem-per-cpu --mem-per-gpu ") != NULL;
    target->has_time = srun_options_value(options, " --time ") != NULL;
    target->has_gpus = (resources && strstr(resources, RESOURCE_GPU)) ||
                       srun_options_value(options, " --gpus --gpus-per-node --gpus-per-task ");
}
