#include "io/formats/template_check.h"

#include "base/command.h"

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_DOTALL, 0);
}

static bool check_supported(const char *line, const PlaceSyntax *syntax, GError **error)
{
    static const struct {
        const char *pattern, *message;
        bool needs_plus;
    } unsupported[] = {
        {"(?<![$\\\\])\\{-?[0-9]*=.*=\\}",
         "brim runs no Perl in {= =}; --plus has {%.ext} and {/old/new}, and a shell command can "
         "compute the rest",
         false},
        {"(?<![$\\\\])\\{0%\\}", "brim does not pad the slot in {0%}; use {%}", false},
        {"(?<![$\\\\])\\{(choose_k|uniq|slot|host|sshlogin|hgrp|agrp)\\}",
         "--plus has no {choose_k}, {uniq}, {slot} or placeholders for hosts; skip a job in its "
         "command, "
         "as in '[ {1} = {2} ] || COMMAND'",
         true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(unsupported); i++)
        if ((syntax->has_plus || !unsupported[i].needs_plus) &&
            matches(unsupported[i].pattern, line))
            return error_set(error, ERROR_USAGE, "%s", unsupported[i].message);
    return true;
}

/* As in grep -E 'a{2}'. */
static bool is_quantifier(const char *line, const char *at, const char *text)
{
    int before = at > line ? at[-1] : ' ';
    return matches("^\\{[0-9]+\\}$", text) &&
           (strchr("])", before) ||
            ((g_ascii_isalnum(before) || before == '.') &&
             matches("grep\\b|awk\\b|\\b(sed|perl|rg|find|python[0-9.]*|jq)\\b|=~", line)));
}

static char *list_headings(const PlaceSyntax *syntax)
{
    GString *list = g_string_new("the headings are");
    for (size_t i = 0; i < syntax->columns; i++)
        g_string_append_printf(list, "%s '%.40s'", i ? "," : "", syntax->headings[i]);
    return g_string_free(list, false);
}

/* Why text in braces that looks like a place is none, or NULL if it does not look like one. */
static char *explain(const PlaceSyntax *syntax, const char *text)
{
    size_t most = syntax->columns * MAX(syntax->records, 1);
    if (!most && matches("^\\{([1-9][0-9]*)?(\\.|/|//|/\\.)?\\}$", text))
        return g_strdup("these jobs have no arguments");
    if (matches("^\\{-?[1-9][0-9]*(\\.|/|//|/\\.)?\\}$", text))
        return g_strdup_printf("each job has %zu argument%s", most, most == 1 ? "" : "s");
    if (!syntax->has_plus &&
        matches("^\\{([0-9]*(/?\\.\\.\\.?|\\+(/|\\.{1,3})|%%?[._][^ ]+|/[^ ,/]+/[^ ,]*)|##|0#)\\}$",
                text))
        return g_strdup("it needs --plus");
    if (syntax->headings && matches("^\\{[A-Za-z\\x80-\\xff][-\\w \\x80-\\xff]*[./]*\\}$", text) &&
        !matches("^\\{(print|next|exit|getline)\\b", text))
        return list_headings(syntax);
    return NULL;
}

bool template_check_places(const char *const *words, const PlaceSyntax *syntax, Warn warn,
                           GError **error)
{
    g_autofree char *line = g_strjoinv(" ", (char **)words);
    if (!check_supported(line, syntax, error))
        return false;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const char *at = line; (at = strchr(at, '{')); at++) {
        g_auto(Place) place = {0};
        if (!place_read(syntax, line, at, &place, error))
            return false;
        size_t length = strcspn(at + 1, "{}") + 2;
        if (place.length || at[length - 1] != '}' || (at > line && strchr("$\\", at[-1])))
            continue;
        g_autofree char *text = g_strndup(at, length);
        g_autofree char *reason = is_quantifier(line, at, text) ? NULL : explain(syntax, text);
        if (reason && g_hash_table_add(seen, g_strdup(text)))
            warn("%s is not filled in, and stays as it is: %s", text, reason);
    }
    return true;
}

static bool is_for_a_shell(const char *const *words, size_t at, bool follows_place)
{
    const char *word = words[at], *program = command_base_name(*words);
    if (*word == '$') {
        g_autofree char *name = g_strndup(word + 1, strcspn(word + 1, "/."));
        return !command_script_index(words) && (word[1] == '(' || g_getenv(name));
    }
    /* These take such signs as their own arguments, or pass them on to a shell. */
    if (command_word_in(program, " find expr test [ ssh watch ") ||
        command_word_in(words[at - 1], " -d -t -F -s --delimiter --separator --sep ") ||
        (!follows_place &&
         (g_str_has_suffix(program, "grep") || command_word_in(program, " rg tr "))))
        return false;
    return command_word_in(word, " > >> < | && || ; 2> 2>&1 &> >/dev/null 2>/dev/null ") ||
           g_str_has_prefix(word, ">{") || (g_str_has_prefix(word, "<{") && !strchr(word, '>'));
}

bool template_check_words(const char *const *words, Warn warn, GError **error)
{
    bool is_script = words[1] && strpbrk(*words, " \t\n;|&<>") && !strchr(*words, '/');
    g_autofree char *program = is_script ? g_find_program_in_path(*words) : NULL;
    if (is_script && !program)
        return error_set(error, ERROR_USAGE,
                         "there is no program '%.60s'; a shell command must be one word, so put "
                         "all of it into one pair of quotes",
                         *words);
    bool follows_place = false;
    for (size_t at = 1; words[at]; follows_place |= strchr(words[at++], '{') != NULL) {
        if (!is_for_a_shell(words, at, follows_place))
            continue;
        warn("%.60s gets '%.60s' as an argument; for a shell to read it, put the whole command "
             "into one pair of quotes",
             *words, words[at]);
        break;
    }
    return true;
}
