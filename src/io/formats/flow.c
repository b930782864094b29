#include "io/formats/flow.h"

#include "base/command.h"

struct Flow {
    GPtrArray *values;
    GPtrArray *words;
    GPtrArray *lists;
    GPtrArray *memory;
    GHashTable
        *named; /* variables, and behind a prefix that no variable has, files and functions */
};

typedef struct {
    Value *value;
    bool is_derived;
} Edge;

static void value_destroy(void *memory)
{
    Value *value = memory;
    g_clear_pointer(&value->contexts, g_array_unref);
    g_ptr_array_unref(value->restrictions);
    g_array_unref(value->sources);
    g_free(value);
}

static void word_destroy(void *memory)
{
    Word *word = memory;
    g_string_free(word->text, true);
    g_ptr_array_unref(word->values);
    g_free(word);
}

Flow *flow_new(void)
{
    Flow *flow = g_new(Flow, 1);
    *flow = (Flow){
        g_ptr_array_new_with_free_func(value_destroy), g_ptr_array_new_with_free_func(word_destroy),
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
        g_ptr_array_new_with_free_func(g_free), g_hash_table_new(g_str_hash, g_str_equal)};
    return flow;
}

void flow_destroy(Flow *flow)
{
    if (!flow)
        return;
    g_hash_table_unref(flow->named);
    g_ptr_array_unref(flow->values);
    g_ptr_array_unref(flow->words);
    g_ptr_array_unref(flow->lists);
    g_ptr_array_unref(flow->memory);
    g_free(flow);
}

void *flow_keep(Flow *flow, void *memory)
{
    g_ptr_array_add(flow->memory, memory);
    return memory;
}

GPtrArray *flow_list(Flow *flow)
{
    GPtrArray *list = g_ptr_array_new();
    g_ptr_array_add(flow->lists, list);
    return list;
}

Value *flow_value(Flow *flow)
{
    Value *value = g_new(Value, 1);
    *value = (Value){.restrictions = g_ptr_array_new(),
                     .sources = g_array_new(false, false, sizeof(Edge))};
    g_ptr_array_add(flow->values, value);
    return value;
}

Value *flow_place(Flow *flow, const char *spelling, size_t length)
{
    Value *place = flow_value(flow);
    place->name = flow_keep(flow, g_strndup(spelling, length));
    place->contexts = g_array_new(false, false, sizeof(ShellContext));
    return place;
}

Value *flow_variable(Flow *flow, const char *name, size_t length)
{
    g_autofree char *key = g_strndup(name, length);
    Value *value = g_hash_table_lookup(flow->named, key);
    if (!value) {
        value = flow_value(flow);
        value->name = flow_keep(flow, g_steal_pointer(&key));
        g_hash_table_insert(flow->named, (char *)value->name, value);
    }
    return value;
}

Value *flow_file(Flow *flow, const Word *path)
{
    Value *first = word_value(path, 0);
    if (first && first->is_file)
        return first;
    /* A fixed name may be reached by several paths. One such as {} is another file in each folder.
     */
    const char *text = path->text->str, *name = command_base_name(text);
    if (strchr(name, WORD_VALUE))
        name = text + (g_str_has_prefix(text, "./") ? 2 : 0);
    g_autoptr(GString) key = g_string_new("/");
    for (const char *at = name; *at; at++) {
        const Value *value = word_value(path, (size_t)(at - text));
        g_string_append(g_string_append_c(key, *at), value && value->name ? value->name : "");
    }
    return flow_variable(flow, key->str, key->len);
}

Value *flow_function(Flow *flow, const char *name, bool is_output, bool define)
{
    g_autofree char *key = g_strconcat(is_output ? ">" : "<", name, NULL);
    return define ? flow_variable(flow, key, strlen(key)) : g_hash_table_lookup(flow->named, key);
}

void flow_connect(Value *value, Value *source, bool is_derived)
{
    if (source)
        g_array_append_vals(value->sources, &(Edge){source, is_derived}, 1);
}

void flow_connect_word(Value *value, const Word *word, bool is_derived)
{
    for (guint i = 0; i < word->values->len; i++)
        flow_connect(value, word->values->pdata[i], is_derived);
}

void flow_set_parameters(Flow *flow, const GPtrArray *words, size_t first, size_t number)
{
    for (size_t i = first; i < words->len; i++, number++) {
        g_autofree char *name = g_strdup_printf("%zu", number);
        flow_connect_word(flow_variable(flow, name, strlen(name)), words->pdata[i], false);
        if (number)
            flow_connect_word(flow_variable(flow, "@", 1), words->pdata[i], false);
    }
}

void flow_restrict(Value *value, const Restriction *restriction)
{
    if (value && !g_ptr_array_find(value->restrictions, restriction, NULL))
        g_ptr_array_add(value->restrictions, (void *)restriction);
}

void flow_restrict_word(const Word *word, const Restriction *restriction)
{
    for (guint i = 0; i < word->values->len; i++)
        flow_restrict(word->values->pdata[i], restriction);
}

void flow_restrict_expression(Flow *flow, const Word *word, const Restriction *restriction)
{
    flow_restrict_word(word, restriction);
    for (const char *at = word->text->str; *at;) {
        size_t length = word_name_length(at);
        if (length)
            flow_restrict(flow_variable(flow, at, length), restriction);
        at += MAX(length, 1);
    }
}

void flow_spread(Flow *flow)
{
    g_autoptr(GPtrArray) changed = g_ptr_array_new();
    g_ptr_array_extend(changed, flow->values, NULL, NULL);
    while (changed->len) {
        const Value *value = g_ptr_array_steal_index_fast(changed, changed->len - 1);
        for (guint i = 0; i < value->sources->len; i++) {
            Edge source = g_array_index(value->sources, Edge, i);
            guint before = source.value->restrictions->len;
            for (guint j = 0; j < value->restrictions->len; j++) {
                const Restriction *restriction = value->restrictions->pdata[j];
                bool is_eased = source.is_derived && restriction->if_derived;
                flow_restrict(source.value, is_eased ? restriction->if_derived : restriction);
            }
            if (source.value->restrictions->len > before)
                g_ptr_array_add(changed, source.value);
        }
    }
}

Word *word_new(Flow *flow)
{
    Word *word = g_new(Word, 1);
    *word = (Word){.text = g_string_new(""), .values = g_ptr_array_new()};
    g_ptr_array_add(flow->words, word);
    return word;
}

Word *word_part(Flow *flow, const Word *word, size_t from, size_t to)
{
    Word *part = word_new(flow);
    for (size_t at = from; at < MIN(to, word->text->len); at++)
        word_add(part, word->text->str[at], word_value(word, at));
    return part;
}

void word_add(Word *word, char byte, Value *value)
{
    g_string_append_c(word->text, (char)(value ? WORD_VALUE : byte));
    g_ptr_array_add(word->values, value);
}

void word_append(Word *word, const Word *other)
{
    for (size_t at = 0; at < other->text->len; at++)
        word_add(word, other->text->str[at], word_value(other, at));
}

Value *word_value(const Word *word, size_t at)
{
    return at < word->values->len ? word->values->pdata[at] : NULL;
}

bool word_has_values(const Word *word)
{
    for (guint i = 0; i < word->values->len; i++)
        if (word->values->pdata[i])
            return true;
    return false;
}

size_t word_name_length(const char *text)
{
    return g_ascii_isdigit(*text) ? 0 : strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
}
