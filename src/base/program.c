#include "base/program.h"

#include "base/command.h"

typedef struct {
    const char *names;
    const char *valued;     /* options whose value is the next word, where that is no number */
    const char *subcommand; /* must follow the name, or NULL */
    size_t operands;        /* words before the command */
} Wrapper;

static const Wrapper wrappers[] = {
    {" nice nohup setsid exec command chrt taskset numactl npx xvfb-run busybox ", "", NULL, 0},
    {" if then else elif while until do ! { ", "", NULL, 0},
    {" env ", " -u -C --unset --chdir ", NULL, 0},
    {" time ", " -o -f --output --format ", NULL, 0},
    {" timeout ", " -s --signal ", NULL, 0},
    {" ionice ", " -c --class ", NULL, 0},
    {" stdbuf ", " -i -o -e ", NULL, 0},
    {" sudo doas ", " -u -g ", NULL, 0},
    {" flock ", "", NULL, 1},
    {" uv poetry pipenv pixi conda mamba micromamba ", " -n -p --name --prefix --with ", "run", 0},
    {" singularity apptainer ", " -B --bind ", "exec", 1},
};

bool program_is_variable(const char *word)
{
    size_t length = strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
    return length && word[length] == '=';
}

bool program_is_trivial(const char *name)
{
    return command_word_in(name, " cd echo printf export set source . : true test [ [[ mkdir rm "
                                 "mv touch date exit wait trap read seq for done fi } case esac ");
}

static bool is_number_like(const char *word)
{
    return g_ascii_isdigit(*word) && !word[strspn(word, G_CSET_DIGITS "abcdefx.,-smh")];
}

size_t program_skip_wrapper(const char *const *words, size_t at)
{
    const Wrapper *wrapper = wrappers, *end = wrappers + G_N_ELEMENTS(wrappers);
    while (wrapper < end && !command_word_in(command_base_name(words[at]), wrapper->names))
        wrapper++;
    if (wrapper == end || (wrapper->subcommand && g_strcmp0(words[at + 1], wrapper->subcommand)))
        return at;
    size_t next = at + (wrapper->subcommand ? 2 : 1), operands = wrapper->operands;
    for (; words[next]; next++) {
        if (command_word_in(words[next], wrapper->valued) && words[next + 1])
            next++;
        else if (*words[next] != '-' && !is_number_like(words[next]) && operands-- == 0)
            return next;
    }
    return at;
}

static bool is_interpreter(const char *path)
{
    g_autofree char *name = g_strdup(command_base_name(path));
    name[strcspn(name, G_CSET_DIGITS)] = '\0';
    return command_is_shell(path) ||
           command_word_in(name, " python pypy perl ruby node Rscript julia php lua java tclsh ");
}

/* The script, module or class that an interpreter runs; the interpreter itself for inline code. */
static size_t find_script(const char *const *words, size_t interpreter)
{
    bool shell = command_is_shell(words[interpreter]);
    if (shell && command_script_index(words + interpreter))
        return interpreter;
    for (size_t at = interpreter + 1; words[at]; at++) {
        if (command_word_in(words[at], shell ? " < > " : " -c -e -E -ne -pe --eval - < > "))
            break;
        if (command_word_in(words[at], " -cp -classpath -W -X -o -I ") && words[at + 1])
            at++;
        else if (*words[at] != '-' && !is_number_like(words[at]))
            return at;
    }
    return interpreter;
}

size_t program_find(const char *const *words)
{
    size_t at = 0;
    while (words[at]) {
        size_t next = program_is_variable(words[at]) ? at + 1 : program_skip_wrapper(words, at);
        if (command_word_in(words[at], " < > "))
            next = at + 1 + (words[at + 1] != NULL);
        if (next == at)
            return is_interpreter(words[at]) ? find_script(words, at) : at;
        at = next;
    }
    return at;
}
