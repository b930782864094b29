#include "io/formats/batch_script.h"

#include <math.h>
#include <stdio.h>

#include "io/formats/text.h"

#define MEBIBYTE 0x1p20
/* Slurm counts the seconds of a limit in an int. */
#define LONGEST_TIME G_MAXINT32
/* The letters of sbatch's options that take no value. */
#define FLAG_LETTERS "hHOQsvVW"
#define BLANKS " \t\r\v\f"

typedef enum {
    VALUE_TEXT,
    VALUE_OPTIONAL,
    VALUE_TIME,
    VALUE_SIGNAL,
    VALUE_SIZE,
    VALUE_COUNT,
    VALUE_NODES,
    VALUE_ARRAY,
} ValueKind;

typedef struct {
    const char *name;
    const char *shortest; /* sbatch takes any abbreviation that fits one option alone */
    char letter;
    ValueKind kind;
    SbatchOption option;
} OptionName;

/* The first rows are in the order of SbatchOption. */
static const OptionName names[] = {
    {"job-name", "j", 'J', VALUE_TEXT, SBATCH_JOB_NAME},
    {"partition", "part", 'p', VALUE_TEXT, SBATCH_PARTITION},
    {"time", "time", 't', VALUE_TIME, SBATCH_TIME},
    {"time-min", "time-", 0, VALUE_TIME, SBATCH_TIME_MIN},
    {"signal", "si", 0, VALUE_SIGNAL, SBATCH_SIGNAL},
    {"mem", "mem", 0, VALUE_SIZE, SBATCH_MEM},
    {"mem-per-cpu", "mem-per-c", 0, VALUE_SIZE, SBATCH_MEM_PER_CPU},
    {"mem-per-gpu", "mem-per-g", 0, VALUE_SIZE, SBATCH_MEM_PER_GPU},
    {"cpus-per-task", "cpus-per-t", 'c', VALUE_COUNT, SBATCH_CPUS_PER_TASK},
    {"cpus-per-gpu", "cpus-per-g", 0, VALUE_COUNT, SBATCH_CPUS_PER_GPU},
    {"nodes", "nodes", 'N', VALUE_NODES, SBATCH_NODES},
    {"ntasks", "ntasks", 'n', VALUE_COUNT, SBATCH_NTASKS},
    {"ntasks-per-node", "ntasks-per-n", 0, VALUE_COUNT, SBATCH_NTASKS_PER_NODE},
    {"exclusive", "exclus", 0, VALUE_OPTIONAL, SBATCH_EXCLUSIVE},
    {"array", "ar", 'a', VALUE_ARRAY, SBATCH_ARRAY},
    {"tasks-per-node", "ta", 0, VALUE_COUNT, SBATCH_NTASKS_PER_NODE},
    /* These take free text, which may look like an option. Sites add options of their own, so no
     * other word can be told to be a value. */
    {"comment", "com", 0, VALUE_TEXT, SBATCH_OPTIONS},
    {"extra", "extra", 0, VALUE_TEXT, SBATCH_OPTIONS},
    {"wrap", "wr", 0, VALUE_TEXT, SBATCH_OPTIONS},
    {"output", "ou", 0, VALUE_TEXT, SBATCH_OPTIONS},
    {"error", "er", 0, VALUE_TEXT, SBATCH_OPTIONS},
};

typedef struct {
    char *text;  /* without its quotes */
    size_t line; /* from 0 */
    size_t from; /* its place in that line */
    size_t to;
} Word;

typedef struct {
    const Word *word; /* that holds the value; NULL if the option is not given */
    const char *text; /* the value, which is the end of that word */
    double number;
} Value;

struct BatchScript {
    char **lines;
    GArray *words;
    Value values[SBATCH_OPTIONS];
    size_t last_line; /* of the #SBATCH lines, or else the first line; from 0 */
    size_t ignored_line;
};

static const char *without_mark(const char *text)
{
    return g_str_has_prefix(text, "\ufeff") ? text + strlen("\ufeff") : text;
}

bool batch_script_recognise(const char *path)
{
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    char start[4096] = "";
    start[fread(start, 1, sizeof start - 1, file)] = '\0';
    fclose(file);
    const char *text = without_mark(start);
    return g_str_has_prefix(text, "#!") || g_str_has_prefix(text, "#SBATCH") ||
           (text[strspn(text, BLANKS "\n")] == '#' && strstr(text, "\n#SBATCH"));
}

static void clear_word(void *word)
{
    g_free(((Word *)word)->text);
}

static bool split_line(BatchScript *script, size_t index, size_t at, GError **error)
{
    const char *line = script->lines[index];
    while (at += strspn(line + at, BLANKS), line[at] && line[at] != '#') {
        g_autoptr(GString) text = g_string_new("");
        size_t from = at;
        char quote = 0;
        for (; line[at] && (quote || !strchr(BLANKS "#", line[at])); at++) {
            if (line[at] == '\\' && line[at + 1])
                g_string_append_c(text, line[++at]);
            else if (quote ? line[at] == quote : strchr("'\"", line[at]) != NULL)
                quote = (char)(quote ? 0 : line[at]);
            else
                g_string_append_c(text, line[at]);
        }
        if (quote)
            return error_set(error, ERROR_USAGE, "a quote is not closed");
        Word word = {g_strdup(text->str), index, from, at};
        g_array_append_val(script->words, word);
    }
    return true;
}

static bool split_header(BatchScript *script, const char *name, GError **error)
{
    bool has_command = false;
    for (size_t i = 0; script->lines[i]; i++) {
        const char *line = i ? script->lines[i] : without_mark(*script->lines);
        const char *magic = g_str_has_prefix(line, "#SBATCH")  ? "#SBATCH"
                            : g_str_has_prefix(line, "#SLURM") ? "#SLURM"
                                                               : NULL;
        if (!has_command && g_regex_match_simple("^#(PBS|BSUB)\\s+-", line, G_REGEX_RAW, 0))
            return error_set(error, ERROR_USAGE,
                             "%s:%zu: brim reads only #SBATCH lines; ask with --name instead", name,
                             i + 1);
        if (!magic) {
            has_command |= !strchr("#", line[strspn(line, BLANKS)]);
        } else if (has_command) {
            script->ignored_line = script->ignored_line ? script->ignored_line : i + 1;
        } else {
            script->last_line = i;
            if (!split_line(script, i, (size_t)(line - script->lines[i]) + strlen(magic), error))
                return text_blame(error, name, i);
        }
    }
    return true;
}

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

/* M, M:S, H:M:S, D-H, D-H:M or D-H:M:S. Slurm rounds up to a minute. */
static double parse_time(const char *text)
{
    if (matches("^(-1|infinite|unlimited)$", text))
        return INFINITY;
    if (!matches("^([0-9]{1,9}-)?[0-9]{1,9}(:[0-9]{1,9}){0,2}$", text))
        return NAN;
    const char *dash = strchr(text, '-');
    g_auto(GStrv) parts = g_strsplit(dash ? dash + 1 : text, ":", -1);
    double seconds = dash ? 86400 * g_ascii_strtod(text, NULL) : 0;
    double unit = dash || g_strv_length(parts) == 3 ? 3600 : 60;
    for (char **part = parts; *part; part++) {
        seconds += unit * g_ascii_strtod(*part, NULL);
        unit /= 60;
    }
    return seconds > LONGEST_TIME ? NAN : seconds > 0 ? 60 * ceil(seconds / 60) : INFINITY;
}

static double parse_size(const char *text)
{
    static const char units[] = "KMGT";
    if (!matches("^[0-9]{1,15}([KMGT]B?)?$", text))
        return NAN;
    char *unit;
    double number = g_ascii_strtod(text, &unit);
    double power = *unit ? (double)(strchr(units, g_ascii_toupper(*unit)) - units) : 1;
    return number > 0 ? MEBIBYTE * ceil(number * pow(1024, power - 1)) : INFINITY;
}

static double parse_nodes(const char *text)
{
    if (!matches("^[1-9][0-9]{0,8}k?([-,][0-9]{1,9}k?)*(:[0-9]+)?$", text))
        return NAN;
    double most = 0;
    for (char *end; *text && *text != ':'; text = end + strspn(end, "kK-,")) {
        double count = g_ascii_strtod(text, &end);
        most = fmax(most, g_ascii_tolower(*end) == 'k' ? 1024 * count : count);
    }
    return most;
}

double sbatch_array_size(const char *text)
{
    g_autofree char *list = g_strndup(text, strcspn(text, "%"));
    g_auto(GStrv) ranges = g_strsplit(g_strstrip(g_strdelimit(list, "[]", ' ')), ",", -1);
    double count = *ranges ? 0 : NAN;
    for (char **range = ranges; *range; range++) {
        if (!**range && range != ranges)
            continue;
        if (!matches("^ *[0-9]{1,9}(-[0-9]{1,9}(:[1-9][0-9]{0,8})?)?$", *range))
            return NAN;
        const char *dash = strchr(*range, '-'), *colon = strchr(*range, ':');
        double span = dash ? g_ascii_strtod(dash + 1, NULL) - g_ascii_strtod(*range, NULL) : 0;
        count += span < 0 ? NAN : floor(span / (colon ? g_ascii_strtod(colon + 1, NULL) : 1)) + 1;
    }
    return count;
}

static bool parse_value(const OptionName *known, Value *value, GError **error)
{
    const char *text = value->text, *example = "4", *at = strchr(text, '@');
    switch (known->kind) {
    case VALUE_TEXT:
    case VALUE_OPTIONAL:
        return true;
    case VALUE_TIME:
        value->number = parse_time(text);
        example = "90 or 1-12:00:00";
        break;
    case VALUE_SIGNAL:
        value->number = !at                            ? 60
                        : matches("^@[0-9]{1,5}$", at) ? g_ascii_strtod(at + 1, NULL)
                                                       : NAN;
        example = "USR1@60";
        break;
    case VALUE_SIZE:
        value->number = parse_size(text);
        example = "1500M or 4G";
        break;
    case VALUE_COUNT:
        value->number = matches("^0*[1-9][0-9]{0,8}$", text) ? g_ascii_strtod(text, NULL) : NAN;
        break;
    case VALUE_NODES:
        value->number = parse_nodes(text);
        break;
    case VALUE_ARRAY:
        value->number = sbatch_array_size(text);
        example = "1-100";
        break;
    }
    return !isnan(value->number) ||
           error_set(error, ERROR_USAGE, "--%s takes a value such as %s, not '%.60s'", known->name,
                     example, text);
}

/* Returns the word's option, or NULL if it has none or an unknown one. Sets value to the rest of
 * the word, or to NULL if the value is the next word. */
static const OptionName *find_option(const char *word, const char **value)
{
    static const OptionName other_letter = {"", "", 0, VALUE_TEXT, SBATCH_OPTIONS};
    const OptionName *end = names + G_N_ELEMENTS(names);
    if (g_str_has_prefix(word, "--")) {
        size_t length = strcspn(word += 2, "=");
        *value = word[length] ? word + length + 1 : NULL;
        for (const OptionName *each = names; each < end; each++)
            if (length >= strlen(each->shortest) && !strncmp(each->name, word, length))
                return each;
        return NULL;
    }
    const char *letter = *word == '-' ? word + 1 + strspn(word + 1, FLAG_LETTERS) : "";
    /* -k takes a value only within its own word. */
    if (!*letter || *letter == 'k')
        return NULL;
    *value = letter[1] ? letter + 1 : NULL;
    for (const OptionName *each = names; each < end; each++)
        if (each->letter == *letter)
            return each;
    return &other_letter;
}

static bool read_options(BatchScript *script, const char *name, GError **error)
{
    for (guint i = 0; i < script->words->len; i++) {
        const Word *word = &g_array_index(script->words, Word, i);
        if (matches("^(hetjob|packjob)$", word->text))
            return error_set(error, ERROR_USAGE,
                             "%s:%zu: a heterogeneous job has several requests; ask about each "
                             "part by its id, such as 123+0",
                             name, word->line + 1);
        const char *text = NULL;
        const OptionName *known = find_option(word->text, &text);
        if (!known)
            continue;
        if (!text && known->kind != VALUE_OPTIONAL) {
            if (++i == script->words->len)
                return error_set(error, ERROR_USAGE, "%s:%zu: %.60s lacks its value", name,
                                 word->line + 1, word->text);
            text = (++word)->text;
        }
        Value value = {word, text ? text : "", NAN};
        if (!parse_value(known, &value, error))
            return text_blame(error, name, word->line);
        if (known->option < SBATCH_OPTIONS)
            script->values[known->option] = value;
    }
    size_t count = 0, line = 0;
    for (SbatchOption option = SBATCH_MEM; option <= SBATCH_MEM_PER_GPU; option++) {
        const Word *word = script->values[option].word;
        count += word != NULL;
        line = word ? MAX(line, word->line) : line;
    }
    return count <= 1 ||
           error_set(error, ERROR_USAGE,
                     "%s:%zu: sbatch takes only one of --mem, --mem-per-cpu and --mem-per-gpu",
                     name, line + 1);
}

BatchScript *batch_script_parse(const char *name, const char *text, size_t length, GError **error)
{
    if (!length || memchr(text, '\0', length)) {
        error_set(error, ERROR_USAGE, "%s is %s", name,
                  length ? "not plain text, which sbatch needs" : "empty");
        return NULL;
    }
    g_autofree char *copy = g_strndup(text, length);
    if (*without_mark(copy) != '#') {
        error_set(error, ERROR_USAGE, "%s:1: sbatch needs #! and an interpreter here", name);
        return NULL;
    }
    if (strstr(copy, "\r#SBATCH")) {
        error_set(error, ERROR_USAGE,
                  "%s has lines that end with CR alone, which sbatch cannot read", name);
        return NULL;
    }
    g_autoptr(BatchScript) script = g_new0(BatchScript, 1);
    script->lines = g_strsplit(copy, "\n", -1);
    script->words = g_array_new(false, false, sizeof(Word));
    g_array_set_clear_func(script->words, clear_word);
    return split_header(script, name, error) && read_options(script, name, error)
               ? g_steal_pointer(&script)
               : NULL;
}

void batch_script_destroy(BatchScript *script)
{
    if (!script)
        return;
    g_strfreev(script->lines);
    g_array_unref(script->words);
    g_free(script);
}

const char *batch_script_text(const BatchScript *script, SbatchOption option)
{
    return script->values[option].text;
}

double batch_script_number(const BatchScript *script, SbatchOption option)
{
    return script->values[option].word ? script->values[option].number : NAN;
}

size_t batch_script_ignored_line(const BatchScript *script)
{
    return script->ignored_line;
}

/* A size always has its unit, since a site may change the default one. */
static char *format_value(SbatchOption option, double number)
{
    if (names[option].kind == VALUE_SIZE) {
        double mebibytes = ceil(number / MEBIBYTE);
        return fmod(mebibytes, 1024) > 0 ? g_strdup_printf("%.0fM", mebibytes)
                                         : g_strdup_printf("%.0fG", mebibytes / 1024);
    }
    if (names[option].kind != VALUE_TIME)
        return g_strdup_printf("%.0f", ceil(number));
    double minutes = ceil(number / 60), hours = floor(minutes / 60), days = floor(hours / 24);
    return days > 0
               ? g_strdup_printf("%.0f-%02.0f:%02.0f:00", days, fmod(hours, 24), fmod(minutes, 60))
               : g_strdup_printf("%02.0f:%02.0f:00", hours, fmod(minutes, 60));
}

char *sbatch_option_format(SbatchOption option, double number)
{
    g_autofree char *value = format_value(option, number);
    return g_strdup_printf("--%s=%s", names[option].name, value);
}

static void clear_change(void *data)
{
    ScriptChange *change = data;
    g_free(change->before);
    g_free(change->after);
}

/* The option whose value this word has, if that is to change; else SBATCH_OPTIONS. */
static SbatchOption changed_in(const BatchScript *script, const Word *word, const double *numbers)
{
    SbatchOption option = 0;
    while (option < SBATCH_OPTIONS &&
           (script->values[option].word != word || isnan(numbers[option]) ||
            numbers[option] == script->values[option].number))
        option++;
    return option;
}

/* next is the first word that is not in an earlier line, and moves past those of this one. */
static char *edit_line(const BatchScript *script, size_t index, guint *next, const double *numbers)
{
    const char *line = script->lines[index];
    GString *edited = g_string_new("");
    size_t copied = 0;
    for (; *next < script->words->len; ++*next) {
        const Word *word = &g_array_index(script->words, Word, *next);
        if (word->line != index)
            break;
        SbatchOption option = changed_in(script, word, numbers);
        if (option == SBATCH_OPTIONS)
            continue;
        g_autofree char *value = format_value(option, numbers[option]);
        g_string_append_len(edited, line + copied, (gssize)(word->from - copied));
        g_string_append_len(edited, word->text, script->values[option].text - word->text);
        g_string_append(edited, value);
        copied = word->to;
    }
    return g_string_free(g_string_append(edited, line + copied), false);
}

static void add_lines(const BatchScript *script, const double *numbers, GString *text,
                      GArray *changes)
{
    const char *ending = g_str_has_suffix(script->lines[script->last_line], "\r") ? "\r" : "";
    for (SbatchOption option = 0; option < SBATCH_OPTIONS; option++) {
        if (script->values[option].word || isnan(numbers[option]))
            continue;
        g_autofree char *word = sbatch_option_format(option, numbers[option]);
        ScriptChange change = {script->last_line + 1, NULL, g_strconcat("#SBATCH ", word, NULL)};
        g_string_append_printf(text, "\n%s%s", change.after, ending);
        g_array_append_val(changes, change);
    }
}

GString *batch_script_edit(const BatchScript *script, const double numbers[SBATCH_OPTIONS],
                           GArray **changes)
{
    *changes = g_array_new(false, false, sizeof(ScriptChange));
    g_array_set_clear_func(*changes, clear_change);
    GString *text = g_string_new("");
    guint next = 0;
    for (size_t i = 0; script->lines[i]; i++) {
        g_autofree char *line = edit_line(script, i, &next, numbers);
        g_string_append_printf(text, "%s%s", i ? "\n" : "", line);
        if (!g_str_equal(line, script->lines[i])) {
            ScriptChange change = {i + 1, g_strchomp(g_strdup(script->lines[i])),
                                   g_strchomp(g_strdup(line))};
            g_array_append_val(*changes, change);
        }
        if (i == script->last_line)
            add_lines(script, numbers, text, *changes);
    }
    return text;
}
