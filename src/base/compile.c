#include "base/compile.h"

#include <math.h>

#include "base/command.h"
#include "base/hash.h"

/* Files are of one size if they are within about this factor. It is a judgement: what a file
 * includes matters as much as its own length, so finer classes would only have fewer runs. */
#define SIZE_CLASS_FACTOR 4.0

static const struct {
    const char *name;
    const char *endings;
} languages[] = {
    {"C", " .c .i "},
    {"C++", " .cc .cpp .cxx .c++ .C .CPP .cp .ii .cppm .ixx "},
    {"CUDA", " .cu .hip "},
    {"Fortran", " .f .F .for .f77 .f90 .F90 .f95 .F95 .f03 .F03 .f08 .F08 "},
    {"Objective-C", " .m .mm "},
    {"Rust", " .rs "},
};

/* As in x86_64-linux-gnu-g++-12, a name may have a target before it and a version after it. */
static bool is_compiler(const char *word)
{
    g_auto(GStrv) parts = g_strsplit(command_base_name(word), "-", -1);
    for (char **part = parts; *word != '-' && *part; part++)
        if (command_word_in(*part, " cc c++ gcc g++ clang clang++ gfortran f95 flang icx icpx ifx "
                                   "nvcc hipcc emcc em++ mpicc mpicxx mpic++ mpif90 rustc "))
            return true;
    return false;
}

static const char *language_of(const char *word)
{
    const char *ending = strrchr(command_base_name(word), '.');
    for (size_t i = 0; ending && *word != '-' && i < G_N_ELEMENTS(languages); i++)
        if (command_word_in(ending, languages[i].endings))
            return languages[i].name;
    return NULL;
}

/* Other flags stay out of the keys, since a definition may hold a secret. */
static bool changes_the_work(const char *word)
{
    const char *const starts[] = {"-O", "-g", "-flto", "-fsanitize", "opt-level=", "--emit="};
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
        if (g_str_has_prefix(word, starts[i]))
            return true;
    return false;
}

typedef struct {
    const char *source;
    char *directory;
    uint64_t flags;
    int sources;
} Compile;

static void read_command(Compile *compile, const char *const *words)
{
    if (!g_strcmp0(*words, "cd") && words[1] && !compile->sources) {
        g_autofree char *from = compile->directory;
        compile->directory = g_canonicalize_filename(words[1], from);
    }
    while (*words && !is_compiler(*words))
        words++;
    Compile found = *compile;
    for (; *words && words[1]; words++) {
        const char *word = words[1];
        /* These only read the file, and take a small part of the time. */
        if (command_word_in(word, " -E -M -MM -fsyntax-only "))
            return;
        if (language_of(word) && !command_word_in(*words, " -o -include -MF -MT -MQ > ")) {
            found.source = word;
            found.sources++;
        } else if (changes_the_work(word)) {
            found.flags = hash_bytes(found.flags, word, strlen(word) + 1);
        }
    }
    *compile = found;
}

char *compile_recognise(const char *const *argv, const char *directory, FileSize file_size,
                        Signature *signature)
{
    Compile compile = {.directory = g_strdup(directory), .flags = HASH_START};
    size_t script = command_script_index(argv);
    g_autoptr(GPtrArray) commands = script ? command_split_script(argv[script]) : NULL;
    for (guint i = 0; commands && i < commands->len; i++)
        read_command(&compile, commands->pdata[i]);
    if (!commands)
        read_command(&compile, argv);
    g_autofree char *folder = compile.directory;
    double bytes = compile.sources == 1 ? file_size(folder, compile.source) : NAN;
    if (isnan(bytes))
        return NULL;
    char *path = g_canonicalize_filename(compile.source, folder);
    *signature = (Signature){0};
    g_snprintf(signature->program, sizeof signature->program, "%s compiler", language_of(path));
    uint64_t language = (uint64_t)hash_text(signature->program);
    uint64_t file = hash_bytes(language, path, strlen(path));
    uint64_t size_class = (uint64_t)(log1p(bytes) / log(SIZE_CLASS_FACTOR));
    signature->key[MATCH_EXACT] = hash_key(hash_number(file, compile.flags));
    signature->key[MATCH_SETTINGS] = hash_key(file);
    signature->key[MATCH_SHAPE] = hash_key(hash_number(language, size_class));
    signature->key[MATCH_PROGRAM] = hash_key(language);
    for (size_t i = 0; i < SIGNATURE_SIZES; i++)
        signature->sizes[i] = i ? NAN : signature_round_size(bytes);
    return path;
}
