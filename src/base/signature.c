#include "base/signature.h"

#include <math.h>

#include "base/command.h"
#include "base/hash.h"
#include "base/program.h"

/* Shells inside shells are followed to this depth. A judgement: real commands have one or two. */
#define DEEPEST_SHELL 4
/* The most files of one command whose size is read. A judgement: each costs a system call, which
 * can be slow on a network file system. */
#define MOST_FILES_SIZED 64

const Layout signature_sizes_layout[] = {LAYOUT_NUMBERS(Signature, sizes, double, [8]), {0}};

typedef struct {
    Signature signature;
    uint64_t hash[MATCH_LEVELS];
    size_t sizes;
    size_t files_sized;
    bool has_work; /* a program that is not trivial has been seen */
    const char *directory;
    FileSize file_size;
} Builder;

static void mix(Builder *builder, MatchLevel first, MatchLevel last, const char *bytes,
                size_t length)
{
    for (MatchLevel level = first; level <= last; level++)
        builder->hash[level] = hash_bytes(builder->hash[level], bytes, length);
}

static void add_size(Builder *builder, double size)
{
    double *slot = &builder->signature.sizes[MIN(builder->sizes, SIGNATURE_SIZES - 1)];
    builder->sizes++;
    if (isfinite(size))
        *slot = isnan(*slot) ? size : *slot + size;
}

static bool looks_like_path(const char *word)
{
    if (strpbrk(word, " \t\n(){};"))
        return false;
    const char *dot = strrchr(word, '.');
    return strchr(word, '/') ||
           (dot && *word != '-' && g_ascii_isalpha(dot[1]) && strlen(dot) <= 8);
}

static bool looks_like_id(const char *word)
{
    return strlen(word) >= 8 && !word[strspn(word, G_CSET_DIGITS "abcdef-")] &&
           strpbrk(word, "abcdf") && strpbrk(word, G_CSET_DIGITS);
}

/* The factor of any K, M, G or T after a number. */
static double take_prefix(const char **cursor)
{
    static const char prefixes[] = "kmgt";
    const char *at = *cursor, *prefix = *at ? strchr(prefixes, g_ascii_tolower(*at)) : NULL;
    if (!prefix || (g_ascii_isalpha(at[1]) && !strchr("BbIi", at[1])))
        return 1;
    ++*cursor;
    return ldexp(1, 10 * (int)(prefix - prefixes + 1));
}

/* An amount is rounded before it is hashed, since it may be a secret, and trying every PIN against
 * a hash would take no time. */
static void add_number(Builder *builder, const char **cursor, bool is_amount)
{
    const char *start = *cursor;
    char *end, text[G_ASCII_DTOSTR_BUF_SIZE];
    double value = g_ascii_strtod(start, &end), rounded = signature_round_size(value);
    if (is_amount && rounded != value) {
        g_ascii_formatd(text, sizeof text, "%.15g", rounded);
        mix(builder, MATCH_EXACT, MATCH_SETTINGS, text, strlen(text));
        start = end;
    }
    *cursor = end;
    double factor = take_prefix(cursor);
    mix(builder, MATCH_EXACT, MATCH_SETTINGS, start, (size_t)(*cursor - start));
    mix(builder, MATCH_SHAPE, MATCH_SHAPE, "\1", 1);
    if (is_amount)
        add_size(builder, rounded * factor);
}

static void mask_numbers(Builder *builder, const char *word, bool are_sizes)
{
    for (const char *at = word; *at;) {
        size_t text = strcspn(at, G_CSET_DIGITS);
        mix(builder, MATCH_EXACT, MATCH_SHAPE, at, text);
        at += text;
        if (!*at)
            break;
        /* The 12 in sample12 is part of a name, but the 12 in -j12 is an amount. */
        bool names = *word != '-' && at > word && (g_ascii_isalpha(at[-1]) || at[-1] == '_');
        add_number(builder, &at, are_sizes && !names);
    }
}

static void add_argument(Builder *builder, const char *word, const char *before)
{
    bool is_seed = strstr(word, "seed") || strstr(before, "seed");
    size_t key = strcspn(word, "= ");
    key = word[key] == '=' ? key + 1 : 0;
    mix(builder, MATCH_EXACT, MATCH_SHAPE, word, key);
    const char *value = word + key;

    bool is_output = g_str_equal(before, ">");
    bool is_plain_number = !value[strspn(value, G_CSET_DIGITS ".")];
    double bytes = NAN;
    if (!is_output && !is_plain_number && *value != '-' &&
        builder->files_sized++ < MOST_FILES_SIZED)
        bytes = builder->file_size(builder->directory, value);
    if (is_output || !isnan(bytes) || looks_like_path(value) || looks_like_id(value)) {
        mix(builder, MATCH_EXACT, MATCH_EXACT, value, strlen(value));
        mix(builder, MATCH_SETTINGS, MATCH_SHAPE, "\2", 1);
        add_size(builder, bytes);
    } else {
        mask_numbers(builder, value, !is_seed);
    }
    mix(builder, MATCH_EXACT, MATCH_SHAPE, "", 1);
}

static void add_program(Builder *builder, const char *name)
{
    mix(builder, MATCH_EXACT, MATCH_SHAPE, name, strlen(name) + 1);
    char *label = builder->signature.program;
    if (program_is_trivial(name) && *label)
        return;
    if (!builder->has_work) {
        *label = '\0';
        builder->hash[MATCH_PROGRAM] = HASH_START;
    }
    builder->has_work = !program_is_trivial(name);
    mix(builder, MATCH_PROGRAM, MATCH_PROGRAM, name, strlen(name) + 1);
    if (*label)
        g_strlcat(label, "+", SIGNATURE_PROGRAM_BYTES);
    g_strlcat(label, name, SIGNATURE_PROGRAM_BYTES);
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_SHELL */
static void add_command(Builder *builder, const char *const *words, int depth)
{
    size_t program = program_find(words), script = command_script_index(words);
    /* Wrappers are ignored, but a variable such as OMP_NUM_THREADS changes the work and so
     * counts. */
    for (size_t i = 0; i < program; i++)
        if (program_is_variable(words[i]))
            add_argument(builder, words[i], "");
    if (!words[program])
        return;
    size_t at = program + 1;
    if (script && depth < DEEPEST_SHELL &&
        (script == program || command_is_shell(words[program]))) {
        g_autoptr(GPtrArray) commands = command_split_script(words[script]);
        for (guint i = 0; i < commands->len; i++)
            add_command(builder, commands->pdata[i], depth + 1);
        at = script + 1;
    } else {
        add_program(builder, command_base_name(words[program]));
    }
    for (; words[at]; at++)
        add_argument(builder, words[at], words[at - 1]);
}

double signature_round_size(double size)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    double rounded = g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.1e", size), NULL);
    return isfinite(rounded) ? rounded : NAN;
}

Signature signature_of_command(const char *const *argv, const char *directory, FileSize file_size)
{
    Builder builder = {.directory = directory, .file_size = file_size};
    for (MatchLevel level = 0; level < MATCH_LEVELS; level++)
        builder.hash[level] = HASH_START;
    for (size_t i = 0; i < SIGNATURE_SIZES; i++)
        builder.signature.sizes[i] = NAN;
    mix(&builder, MATCH_EXACT, MATCH_EXACT, directory, strlen(directory) + 1);
    add_command(&builder, argv, 0);
    for (MatchLevel level = 0; level < MATCH_LEVELS; level++)
        builder.signature.key[level] = hash_key(builder.hash[level]);
    for (size_t i = 0; i < MIN(builder.sizes, SIGNATURE_SIZES); i++)
        builder.signature.sizes[i] = signature_round_size(builder.signature.sizes[i]);
    return builder.signature;
}

char *signature_describe_runs(MatchLevel match_level, size_t count)
{
    static const char *const descriptions[MATCH_LEVELS] = {
        "the same command", "the same command on other files",
        "the same command with other numbers or files", "the same program"};
    return g_strdup_printf("%zu run%s of %s", count, count == 1 ? "" : "s",
                           descriptions[match_level]);
}
