#include "io/host/light_command.h"

#include <stddef.h>
#include <string.h>

/* So many words of a command decide. CMake's own steps show by their fourth. */
#define DECIDING_WORDS 4

typedef struct {
    const char *at;
    size_t length;
} Word;

typedef struct {
    Word words[DECIDING_WORDS];
    size_t count;
} Command;

static bool is_among(Word word, const char *list)
{
    for (const char *at = list; word.length && (at = strchr(at, ' ')) && *++at;)
        if (!strncmp(at, word.at, word.length) && at[word.length] == ' ')
            return true;
    return false;
}

static Word base_name(Word word)
{
    const char *slash = memrchr(word.at, '/', word.length);
    return slash ? (Word){slash + 1, word.length - (size_t)(slash + 1 - word.at)} : word;
}

static bool is_light(const Command *command, const char *sub_make)
{
    const Word *words = command->words;
    if (!command->count ||
        (strlen(sub_make) == words->length && !strncmp(sub_make, words->at, words->length)))
        return true;
    if (is_among(base_name(*words), " cmake "))
        return is_among(words[3], " --check-build-system ") ||
               (is_among(words[1], " -E ") &&
                is_among(words[2], " cmake_depends cmake_echo_color cmake_progress_start "
                                   "cmake_progress_report touch_nocreate "));
    return is_among(base_name(*words), " brim-exec ") ||
           is_among(*words, " : [ cd echo exit false ln mkdir printf rm test touch true fi ");
}

static void add_word(Command *command, Word word)
{
    bool is_keyword = !command->count && is_among(word, " if then else ");
    if (word.length && !is_keyword && command->count < DECIDING_WORDS)
        command->words[command->count++] = word;
}

/* Returns what follows the word that starts there, or NULL if a quote stays open. */
static const char *skip_word(const char *at)
{
    while (at && *at && !strchr(" \t\n;&|()", *at)) {
        if (*at == '\'' || *at == '"')
            at = strchr(at + 1, *at);
        at = at ? at + 1 : NULL;
    }
    return at;
}

static bool is_light_script(const char *at, const char *sub_make)
{
    /* These could hide a command from so simple a reading. */
    if (strpbrk(at, "`\\#") || strstr(at, "$(") || strstr(at, "<<"))
        return false;
    for (Command command = {0};; at++) {
        const char *end = skip_word(at);
        if (!end)
            return false;
        add_word(&command, (Word){at, (size_t)(end - at)});
        at = end;
        if (*at == ' ' || *at == '\t')
            continue;
        if (!is_light(&command, sub_make))
            return false;
        if (!*at)
            return true;
        command = (Command){0};
    }
}

bool light_command(const char *const *argv, const char *sub_make)
{
    Command command = {0};
    for (size_t i = 0; i < DECIDING_WORDS && argv[i]; i++)
        command.words[command.count++] = (Word){argv[i], strlen(argv[i])};
    if (command.count == 3 && is_among(base_name(*command.words), " sh bash dash ") &&
        is_among(command.words[1], " -c -ec "))
        return is_light_script(argv[2], sub_make);
    return is_light(&command, sub_make);
}
