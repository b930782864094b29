#include "io/formats/evaluator.h"

#include "base/command.h"

#define BY_ENVIRONMENT "pass it in the environment, as in env NAME={} PROGRAM ..."

static const Evaluator evaluators[] = {
    {" sh bash dash ash zsh ksh mksh rbash lksh oksh pdksh posh yash ", LANGUAGE_SH, OPERAND_FILE,
     "", "", 0, true, false, NULL},
    {" csh tcsh fish pwsh nu ", LANGUAGE_OPAQUE, OPERAND_FILE, "c!", " --command ", 0, true, false,
     NULL},
    {" ssh autossh rsh ", LANGUAGE_LOGIN, OPERAND_JOINED,
     "B:b:c:D:E:e:F:I:i:J:L:l:M;m:O:o:P:p:Q:R:S:W:w:", "", 1, true, false, NULL},
    {" su runuser ", LANGUAGE_LOGIN, OPERAND_COMMAND, "c!g:G:s:w:u;",
     " --command --session-command ", 1, true, false, NULL},
    {" sg ", LANGUAGE_SH, OPERAND_CODE, "c!", "", 1, true, true, NULL},
    {" flock ", LANGUAGE_LOGIN, OPERAND_COMMAND, "c!w:E:", " --command ", 1, false, false, NULL},
    {" script ", LANGUAGE_LOGIN, OPERAND_COMMAND, "c!B:E:I:O:T:m:o:", " --command ", 1, true, true,
     NULL},
    {" watch ", LANGUAGE_SH, OPERAND_JOINED, "n:q:d;x<", "", 0, false, true, NULL},
    {" sbatch ", LANGUAGE_SH, OPERAND_FILE, "A:a:C:c:D:d:e:G:i:J:L:M:N:n:o:p:q:t:w:x:", " --wrap ",
     0, true, false, NULL},
    {" qsub at batch ", LANGUAGE_LOGIN, OPERAND_FILE, "A:N:e:j:l:o:q:v:t:f<", "", 9, true, true,
     NULL},
    {" nix-shell gcloud ", LANGUAGE_OPAQUE, OPERAND_COMMAND, "", " --run --command ", 9, false,
     false, NULL},
    {" env ", LANGUAGE_OPAQUE, OPERAND_COMMAND, "S!u:C:", " --split-string ", 0, false, true, NULL},
    {" parallel sem bsub pdsh clush tmux ", LANGUAGE_OPAQUE, OPERAND_JOINED, "", "", 0, true, true,
     NULL},
    {" sed gsed ", LANGUAGE_SED, OPERAND_CODE, "e!f<i;l:", " --expression ", 0, false, false, NULL},
    {" awk gawk mawk nawk ", LANGUAGE_OTHER, OPERAND_CODE, "e!f<E<F:v:i:l:W:", " --source ", 0,
     false, false,
     "pass it in the environment, as in env X={} awk 'BEGIN { print ENVIRON[\"X\"] }'"},
    {" python pypy ", LANGUAGE_OTHER, OPERAND_FILE, "c!m<W:X:", "", 0, true, false,
     "pass it after the text, as in python3 -c 'import sys; print(sys.argv[1])' {}"},
    {" perl ruby ", LANGUAGE_OTHER, OPERAND_FILE, "e!E!I:r:i;F;M;m;x;C;d;", "", 0, true, false,
     "pass it after the text, as in perl -e 'print $ARGV[0]' {}"},
    {" node nodejs ", LANGUAGE_OTHER, OPERAND_FILE, "e!p!r:", " --eval --print ", 0, true, false,
     BY_ENVIRONMENT},
    {" php ", LANGUAGE_OTHER, OPERAND_FILE, "r!R!B!E!f<d:c:", "", 0, true, false, BY_ENVIRONMENT},
    {" R Rscript julia lua luajit gnuplot octave tclsh ", LANGUAGE_OTHER, OPERAND_FILE,
     "e!E!f<l:t:", " --eval ", 0, true, true, BY_ENVIRONMENT},
};

const Evaluator *evaluator_find(const char *path)
{
    /* A version may follow, as in python3.11 or bash-5.2. */
    g_autofree char *name = g_strdup(command_base_name(path));
    for (size_t length = strlen(name); length && strchr(G_CSET_DIGITS ".-", name[length - 1]);)
        name[--length] = '\0';
    for (size_t i = 0; i < G_N_ELEMENTS(evaluators); i++)
        if (command_word_in(name, evaluators[i].names))
            return &evaluators[i];
    return NULL;
}

const Evaluator *evaluator_shell(void)
{
    return &evaluators[0];
}

static void add_code(EvaluatorCall *call, size_t word, size_t offset)
{
    if (call->count < EVALUATOR_MOST_CODE)
        call->code[call->count++] = (CodeStart){word, offset};
    else
        call->is_uncertain = true;
}

/* Both return the last word that the option takes. */

static size_t read_long_option(const Evaluator *evaluator, EvaluatorCall *call,
                               const char *const *words, size_t at)
{
    size_t length = strcspn(words[at], "=");
    g_autofree char *name = g_strndup(words[at], length);
    bool is_code = command_word_in(name, evaluator->code_options);
    call->has_code_elsewhere |= command_word_in(name, " --file --exec ");
    if (is_code && words[at][length])
        add_code(call, at, length + 1);
    if (words[at][length] || !words[at + 1])
        return at;
    if (is_code)
        add_code(call, at + 1, 0);
    /* In "--qos high --wrap ...", the word between two options is no file of code. */
    if (evaluator->operand == OPERAND_FILE && *words[at + 1] != '-' && words[at + 2] &&
        *words[at + 2] == '-' && *evaluator->code_options)
        return at + 1;
    call->may_lack_operand |= !words[at + 2];
    return at +
           (is_code || g_ascii_isdigit(*words[at + 1]) ||
            command_word_in(name, " --file --shell --group --require --assign --field-separator "));
}

static size_t read_short_options(const Evaluator *evaluator, EvaluatorCall *call,
                                 const char *const *words, size_t at)
{
    for (const char *letter = words[at] + 1; *letter; letter++) {
        const char *option = g_ascii_isalpha(*letter) ? strchr(evaluator->options, *letter) : NULL;
        if (!option || (*letter == 'p' && letter[1] == 'e' && option[1] == '!'))
            continue;
        bool takes_next = !letter[1] && option[1] != ';' && words[at + 1];
        call->has_code_elsewhere |= option[1] == '<';
        if (option[1] == '!')
            add_code(call, at + takes_next, takes_next ? 0 : (size_t)(letter + 1 - words[at]));
        return at + takes_next;
    }
    return at;
}

EvaluatorCall evaluator_read_call(const Evaluator *evaluator, const char *const *words, size_t at)
{
    EvaluatorCall call = {.count = 0};
    size_t skipped = evaluator->skipped;
    /* sed takes options after its operands too. The others leave those to what they run. */
    bool permutes = evaluator->language == LANGUAGE_SED, has_options = true;
    for (at++; words[at] && (!call.operand || permutes); at++) {
        const char *word = words[at];
        bool is_dash = g_str_equal(word, "-") && evaluator->operand == OPERAND_FILE;
        if (has_options && g_str_equal(word, "--"))
            has_options = false;
        else if (has_options && g_str_has_prefix(word, "--"))
            at = read_long_option(evaluator, &call, words, at);
        else if (has_options && *word == '-' && !is_dash)
            at = read_short_options(evaluator, &call, words, at);
        else if (skipped)
            skipped--;
        else if (!call.operand)
            call.operand = at;
        /* What follows python -m MODULE is the module's. */
        if (call.has_code_elsewhere && evaluator->operand == OPERAND_FILE)
            has_options = false;
    }
    call.operand = call.operand ? call.operand : at;
    return call;
}
