#pragma once

/* Templates whose jobs have one argument from each column, for tests and fuzzers. */

#include "io/formats/template.h"

static inline Template *template_of(const char *const *words, size_t columns, const char *shell,
                                    GError **error)
{
    return template_new(words, &(TemplateOptions){.syntax.columns = columns, .shell = shell},
                        error);
}

static inline char **template_fill_one(const Template *template, const char *const *arguments,
                                       GError **error)
{
    return template_fill(
        template, &(JobArguments){arguments, g_strv_length((char **)arguments), 1, 1, 1}, error);
}
