#include "io/formats/workflow_config.h"

#include <math.h>

#include "base/units.h"

#define SIGNATURE " From brim advise"

bool workflow_config_is_ours(const char *text)
{
    return g_str_has_prefix(text + strspn(text, "/#"), SIGNATURE);
}

bool nextflow_takes_name(const char *name)
{
    return *name && g_utf8_validate(name, -1, NULL);
}

/* Snakemake splits each entry at : and =, and has no way to escape them. */
bool snakemake_takes_name(const char *name)
{
    return g_utf8_validate(name, -1, NULL) && g_regex_match_simple("^\\w[\\w.-]*\\z", name, 0, 0);
}

/* A selector is a regular expression within a Groovy string. A character's number is safe in
 * both. */
static void write_selector(FILE *file, const char *name)
{
    for (; *name; name = g_utf8_next_char(name))
        if (g_ascii_isalnum(*name) || strchr("_:", *name))
            fputc(*name, file);
        else
            fprintf(file, "\\\\x{%x}", g_utf8_get_char(name));
}

static void write_growing(FILE *file, const char *directive, double first, double old,
                          const char *unit)
{
    if (!isnan(first))
        fprintf(file,
                "        %s = { task.attempt == 1 ? %.0f.%s : %.0f.%s * (task.attempt - 1) }\n",
                directive, ceil(first), unit, fmax(2 * ceil(first), ceil(old)), unit);
}

void nextflow_config_write(FILE *file, const StepRequest *steps, size_t count, double risk)
{
    fprintf(file,
            "//" SIGNATURE ", at a risk of %s. Use it with: nextflow run -c THIS_FILE\n"
            "process {\n"
            "    // A lack of memory can show as any exit status.\n"
            "    errorStrategy = 'retry'\n"
            "    maxRetries = 2\n",
            units_share(risk).text);
    for (const StepRequest *step = steps; step < steps + count; step++) {
        if (!nextflow_takes_name(step->name) ||
            isnan(fmax(step->memory, fmax(step->limit, step->cpus))))
            continue;
        fputs("\n    withName: '", file);
        write_selector(file, step->name);
        fputs("' {\n", file);
        if (!isnan(step->cpus))
            fprintf(file, "        cpus = %.0f\n", ceil(step->cpus));
        write_growing(file, "memory", step->memory / 0x1p20, step->old_memory / 0x1p20, "MB");
        write_growing(file, "time", step->limit / 60, step->old_limit / 60, "min");
        fputs("    }\n", file);
    }
    fputs("}\n", file);
}

static void add_entry(GString *list, const StepRequest *step, const char *resource, double value)
{
    if (!isnan(value) && snakemake_takes_name(step->name))
        g_string_append_printf(list, "  - \"%s%s=%.0f\"\n", step->name, resource, ceil(value));
}

/* Version 7 takes only lists of text, which later ones take too. */
void snakemake_profile_write(FILE *file, const StepRequest *steps, size_t count, double risk)
{
    g_autoptr(GString) resources = g_string_new(""), threads = g_string_new("");
    for (const StepRequest *step = steps; step < steps + count; step++) {
        /* Some executors count mem_mb in millions of bytes, and the others then give a little
         * more. */
        add_entry(resources, step, ":mem_mb", step->memory / 1e6);
        add_entry(resources, step, ":runtime", step->limit / 60);
        add_entry(threads, step, "", step->cpus);
    }
    fprintf(file, "#" SIGNATURE ", at a risk of %s. Use it with: snakemake --profile THIS_FOLDER\n",
            units_share(risk).text);
    if (resources->len)
        fprintf(file, "set-resources:\n%s", resources->str);
    if (threads->len)
        fprintf(file, "set-threads:\n%s", threads->str);
    if (!resources->len && !threads->len)
        fputs("{}\n", file);
}
