#include "base/command.h"

const char *command_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool command_word_in(const char *word, const char *list)
{
    size_t length = strlen(word);
    if (!length || strchr(word, ' '))
        return false;
    for (const char *at = list; (at = strstr(at, word)); at++)
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

bool command_word_is_plain(const char *word)
{
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-./:=+,@%";
    return *word && *word != '=' && !word[strspn(word, plain)];
}

bool command_is_shell(const char *path)
{
    return command_word_in(command_base_name(path), " sh bash dash ash zsh ksh mksh ");
}

size_t command_shell_operand(const char *const *argv, size_t at, bool *is_script)
{
    *is_script = false;
    for (at++; argv[at] && (*argv[at] == '-' || *argv[at] == '+');) {
        const char *option = argv[at++], *name = option + strspn(option, "-");
        if (!*name)
            break;
        size_t values = command_word_in(name, " rcfile init-file emulate ");
        /* Bash also takes its long options after one dash. */
        bool is_long =
            values || option[1] == '-' ||
            command_word_in(name, " login noediting noprofile norc posix restricted verbose ");
        for (; !is_long && *name; name++) {
            *is_script |= *name == 'c';
            values += *name == 'o' || *name == 'O';
        }
        for (; values && argv[at] && *argv[at] != '-'; values--)
            at++;
    }
    return at;
}

size_t command_script_index(const char *const *argv)
{
    for (size_t at = 0; argv[at]; at++) {
        bool is_script = false;
        size_t operand =
            command_is_shell(argv[at]) ? command_shell_operand(argv, at, &is_script) : 0;
        if (is_script && argv[operand])
            return operand;
    }
    return 0;
}

bool command_is_script(const char *const *argv)
{
    return command_script_index(argv) == 2 && g_str_equal(argv[1], "-c") && !argv[3];
}

bool command_word_is_printable(const char *word)
{
    if (!g_utf8_validate(word, -1, NULL))
        return false;
    for (; *word; word = g_utf8_next_char(word))
        if (g_unichar_iscntrl(g_utf8_get_char(word)))
            return false;
    return true;
}

static void append_word(GString *line, const char *word)
{
    if (command_word_is_plain(word)) {
        g_string_append(line, word);
    } else if (command_word_is_printable(word)) {
        g_autofree char *quoted = g_shell_quote(word);
        g_string_append(line, quoted);
    } else {
        g_autofree char *escaped = g_strescape(word, "\"");
        g_autoptr(GString) inside = g_string_new(escaped);
        g_string_replace(inside, "'", "\\'", 0);
        g_string_append_printf(line, "$'%s'", inside->str);
    }
}

char *command_line(const char *const *argv)
{
    if (command_is_script(argv) && command_word_is_printable(argv[2]))
        return g_strdup(argv[2]);
    GString *line = g_string_new("");
    for (size_t i = 0; argv[i]; i++) {
        if (i)
            g_string_append_c(line, ' ');
        append_word(line, argv[i]);
    }
    return g_string_free(line, false);
}

typedef struct {
    GPtrArray *commands;
    GPtrArray *words;
    GString *word;
    bool in_word;
} Splitter;

static void end_word(Splitter *splitter)
{
    if (splitter->in_word)
        g_ptr_array_add(splitter->words, g_strdup(splitter->word->str));
    g_string_truncate(splitter->word, 0);
    splitter->in_word = false;
}

static void end_command(Splitter *splitter)
{
    end_word(splitter);
    if (!splitter->words->len)
        return;
    g_ptr_array_add(splitter->words, NULL);
    g_ptr_array_add(splitter->commands, g_ptr_array_steal(splitter->words, NULL));
}

/* Takes a quoted part, an escaped character or a plain one. Returns what follows it. */
static const char *take_text(Splitter *splitter, const char *at)
{
    splitter->in_word = true;
    char quote = *at;
    if (quote != '\'' && quote != '"') {
        at += at[0] == '\\' && at[1];
        g_string_append_c(splitter->word, *at);
        return at + 1;
    }
    for (at++; *at && *at != quote; at++) {
        at += quote == '"' && at[0] == '\\' && at[1];
        g_string_append_c(splitter->word, *at);
    }
    return at + (*at != '\0');
}

GPtrArray *command_split_script(const char *script)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    g_autoptr(GString) word = g_string_new("");
    Splitter splitter = {g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev), words, word,
                         false};
    for (const char *at = script; *at;) {
        if (*at == '#' && !splitter.in_word) {
            at += strcspn(at, "\n");
        } else if (*at == '<' || *at == '>' || g_str_has_prefix(at, "&>")) {
            /* The digit of 2> is no argument. */
            splitter.in_word &= word->len != 1 || !g_ascii_isdigit(*word->str);
            end_word(&splitter);
            g_ptr_array_add(words, g_strdup(*at == '<' ? "<" : ">"));
            at += strspn(at, "<>&|");
        } else if (strchr(";|&()`\n", *at)) {
            end_command(&splitter);
            at++;
        } else if (g_ascii_isspace(*at)) {
            end_word(&splitter);
            at++;
        } else {
            at = take_text(&splitter, at);
        }
    }
    end_command(&splitter);
    return splitter.commands;
}
