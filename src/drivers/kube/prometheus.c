#include "drivers/kube/prometheus.h"

#include <math.h>

#include "base/command.h"
#include "io/formats/curve.h"
#include "io/formats/prometheus_reply.h"
#include "io/formats/text.h"
#include "io/net/fetch.h"

#define MEASURE_LABEL "brim_measure"
/* A page aims at this many points, and its reply may have so many bytes. Both bound memory. */
#define PAGE_POINTS 500000.0
#define PAGE_BYTES ((size_t)64 << 20)
/* A page spans at most this many seconds, and so stays far below the limit of 11,000 steps. In
 * older releases, such as 2.42, the cost of timestamp() grows with the square of the span. */
#define PAGE_SECONDS 7200.0
/* The seconds that a page may take: a little over the server's own default limit. */
#define PAGE_PATIENCE 130.0
/* These bound memory: the bytes of a token or of a CA's certificates, and the warnings kept. */
#define MOST_FILE_BYTES ((size_t)4 << 20)
#define MOST_WARNINGS 5

struct Prometheus {
    char *url;
    char *name;
    char *token_file;
    GString *matchers; /* each followed by a comma */
    FetchAccess access;
    Fetcher *fetcher;
    GPtrArray *warnings;
};

char *prometheus_matcher(const char *name, const char *relation, const char *value)
{
    /* PromQL has the escapes of C. */
    g_autofree char *escaped = g_strescape(value, NULL);
    return g_strconcat(name, relation, "\"", escaped, "\"", NULL);
}

static bool add_label(GString *matchers, const char *label, GError **error)
{
    if (!g_regex_match_simple("^[A-Za-z_][A-Za-z0-9_]*=", label, G_REGEX_RAW, 0))
        return error_set(error, ERROR_USAGE, "'%.100s' is no label such as cluster=prod", label);
    g_auto(GStrv) parts = g_strsplit(label, "=", 2);
    g_autofree char *matcher = prometheus_matcher(parts[0], "=", parts[1]);
    g_string_append_printf(matchers, "%s,", matcher);
    return true;
}

static bool read_token(Prometheus *prometheus, GError **error)
{
    if (!prometheus->token_file)
        return true;
    g_autoptr(GString) text = text_read(prometheus->token_file, MOST_FILE_BYTES, error);
    if (!text)
        return false;
    g_free(prometheus->access.token);
    prometheus->access.token = g_strdup(g_strstrip(text->str));
    return (*text->str && command_word_is_printable(text->str)) ||
           error_set(error, ERROR_USAGE, "%s must hold a token on one line",
                     prometheus->token_file);
}

static bool check_url(const char *url, GError **error)
{
    return g_regex_match_simple("^https?://[^/?#\\s]+[^?#\\s]*\\z", url,
                                G_REGEX_RAW | G_REGEX_CASELESS, 0) ||
           error_set(error, ERROR_USAGE,
                     "Prometheus needs an http or https URL with no query, such as "
                     "http://localhost:9090");
}

Prometheus *prometheus_open(const UsageSetup *setup, GError **error)
{
    if (!check_url(setup->prometheus, error))
        return NULL;
    g_autoptr(Prometheus) prometheus = g_new(Prometheus, 1);
    g_autofree char *shown = fetch_shown_url(setup->prometheus);
    size_t length = strlen(setup->prometheus) - (g_str_has_suffix(setup->prometheus, "/") ? 1 : 0);
    *prometheus = (Prometheus){g_strndup(setup->prometheus, length),
                               g_strconcat("Prometheus at ", shown, NULL),
                               g_strdup(setup->token_file),
                               g_string_new(""),
                               .fetcher = fetcher_new(),
                               .warnings = g_ptr_array_new_with_free_func(g_free)};
    for (char **label = setup->labels; label && *label; label++)
        if (!add_label(prometheus->matchers, *label, error))
            return NULL;
    if (setup->ca_file) {
        GString *authority = text_read(setup->ca_file, MOST_FILE_BYTES, error);
        if (!authority)
            return NULL;
        prometheus->access.authority = g_string_free_to_bytes(authority);
    }
    return read_token(prometheus, error) ? g_steal_pointer(&prometheus) : NULL;
}

void prometheus_destroy(Prometheus *prometheus)
{
    if (!prometheus)
        return;
    g_free(prometheus->url);
    g_free(prometheus->name);
    g_free(prometheus->token_file);
    g_string_free(prometheus->matchers, true);
    fetch_access_clear(&prometheus->access);
    fetcher_destroy(prometheus->fetcher);
    g_ptr_array_unref(prometheus->warnings);
    g_free(prometheus);
}

const char *prometheus_name(const Prometheus *prometheus)
{
    return prometheus->name;
}

GPtrArray *prometheus_take_warnings(Prometheus *prometheus)
{
    GPtrArray *warnings = prometheus->warnings;
    prometheus->warnings = g_ptr_array_new_with_free_func(g_free);
    return warnings;
}

char *prometheus_selector(const Prometheus *prometheus, const char *metric, const char *matchers)
{
    return g_strconcat(metric, "{", prometheus->matchers->str, matchers, "}", NULL);
}

void prometheus_ask_for(GString *query, int measure, const char *format, ...)
{
    g_autofree char *names = labels_container_names();
    g_string_append_printf(query, "%slabel_replace(max by(%s)(", query->len ? " or " : "", names);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(query, format, arguments);
    va_end(arguments);
    g_string_append_printf(query, "),\"" MEASURE_LABEL "\",\"%d\",\"\",\"\")", measure);
}

typedef struct {
    PrometheusRow row;
    size_t step; /* that its values are of, plus one */
} Row;

typedef struct {
    Row *row;
    double value;
    int measure;
} Cell;

/* One reply, turned from series into steps. */
typedef struct {
    Prometheus *prometheus;
    GHashTable *rows; /* Row, by key */
    GPtrArray *steps; /* for each, a GArray of Cell */
    GArray *points;   /* of the series being read */
    GStringChunk *text;
    double start; /* NAN for the present */
    double step;
    size_t cells;
} Page;

static Page page_new(Prometheus *prometheus, double start, double step, size_t count)
{
    Page page = {prometheus,
                 g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
                 g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
                 curve_new(),
                 g_string_chunk_new(4096),
                 start,
                 step,
                 0};
    while (count--)
        g_ptr_array_add(page.steps, g_array_new(false, false, sizeof(Cell)));
    return page;
}

static void page_clear(Page *page)
{
    g_hash_table_unref(page->rows);
    g_ptr_array_unref(page->steps);
    g_array_unref(page->points);
    g_string_chunk_free(page->text);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Page, page_clear)

static void take_point(void *page, bool is_sound, double time, double value,
                       size_t line G_GNUC_UNUSED)
{
    if (is_sound)
        curve_add(((Page *)page)->points, time, value);
}

static Row *row_of(Page *page, GHashTable *labels)
{
    ContainerLabels own = labels_of_container(labels);
    g_autofree char *key = g_strjoin("\n", own.cluster, own.machine, own.namespace, own.pod,
                                     own.container, own.cgroup, NULL);
    Row *row = g_hash_table_lookup(page->rows, key);
    if (row)
        return row;
    const char **const texts[] = {&own.cluster, &own.machine,   &own.namespace,
                                  &own.pod,     &own.container, &own.cgroup};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = g_string_chunk_insert(page->text, *texts[i]);
    char *kept = g_string_chunk_insert(page->text, key);
    row = g_memdup2(&(Row){.row = {.labels = own, .key = kept}}, sizeof *row);
    g_hash_table_insert(page->rows, kept, row);
    return row;
}

static void take_series(void *data, GHashTable *labels, size_t line G_GNUC_UNUSED)
{
    Page *page = data;
    const char *label = g_hash_table_lookup(labels, MEASURE_LABEL);
    int measure = label ? g_ascii_digit_value(*label) : -1;
    Row *row = measure >= 0 && measure < PROMETHEUS_MEASURES ? row_of(page, labels) : NULL;
    for (guint i = 0; row && i < page->points->len; i++) {
        const CurvePoint *point = &g_array_index(page->points, CurvePoint, i);
        double step = isnan(page->start) ? 0 : round((point->time - page->start) / page->step);
        if (step >= 0 && step < page->steps->len) {
            g_array_append_vals(page->steps->pdata[(size_t)step],
                                &(Cell){row, point->value, measure}, 1);
            page->cells++;
        }
    }
    g_array_set_size(page->points, 0);
}

static void take_warning(void *page, const char *text)
{
    GPtrArray *warnings = ((Page *)page)->prometheus->warnings;
    g_autofree char *sentence = text ? g_strdup_printf("Prometheus warned: \"%.300s\".", text)
                                     : g_strdup("Prometheus marked a reply as partial.");
    if (warnings->len < MOST_WARNINGS &&
        !g_ptr_array_find_with_equal_func(warnings, sentence, g_str_equal, NULL))
        g_ptr_array_add(warnings, g_steal_pointer(&sentence));
}

static bool read_reply(Page *page, const FetchResponse *response, GError **error)
{
    const char *name = page->prometheus->name;
    if (response->status == 401 || response->status == 403)
        return error_set(error, ERROR_FAILED, "%s answered %u; %s", name, response->status,
                         page->prometheus->token_file ? "it does not accept the token"
                                                      : "give --prometheus-token FILE");
    g_autoptr(Source) source =
        source_of_text("its reply", response->body->str, response->body->len);
    g_autoptr(GError) cause = NULL;
    const PrometheusListener listener = {take_point, take_series, take_warning, page};
    if (prometheus_reply_read(source, &listener, &cause) && response->status == 200)
        return true;
    if (response->status == 404)
        return error_set(error, ERROR_FAILED, "%s answered 404; its URL must end before /api/v1",
                         name);
    return error_set(error, ERROR_FAILED, "%s answered %u%s%s", name, response->status,
                     cause ? ", and " : "", cause ? cause->message : "");
}

/* The query goes in the body, since it is too long for some proxies' URLs. */
static bool read_page(Page *page, const char *query, double seconds, GError **error)
{
    Prometheus *prometheus = page->prometheus;
    g_autoptr(GString) form =
        g_string_append_uri_escaped(g_string_new("query="), query, NULL, false);
    if (!isnan(page->start))
        g_string_append_printf(form, "&start=%.0f&end=%.0f&step=%.0f", page->start,
                               page->start + (page->steps->len - 1) * page->step, page->step);
    g_autofree char *url =
        g_strconcat(prometheus->url, "/api/v1/query", isnan(page->start) ? "" : "_range", NULL);
    const FetchRequest request = {.url = url,
                                  .method = "POST",
                                  .access = &prometheus->access,
                                  .accept = "application/json",
                                  .type = "application/x-www-form-urlencoded",
                                  .body = form->str,
                                  .seconds = seconds,
                                  .most_bytes = page->steps->len > 1 ? PAGE_BYTES : 0};
    g_auto(FetchResponse) response = {0};
    return read_token(prometheus, error) &&
           fetch(prometheus->fetcher, &request, &response, error) &&
           read_reply(page, &response, error);
}

/* Two clusters may have pods and nodes of the same names. */
static bool check_cluster(const GPtrArray *rows, const char *name, GError **error)
{
    const char *first = "";
    for (guint i = 0; i < rows->len; i++) {
        const char *cluster = ((const PrometheusRow *)rows->pdata[i])->labels.cluster;
        first = *first ? first : cluster;
        if (*cluster && !g_str_equal(cluster, first))
            return error_set(error, ERROR_USAGE,
                             "%s has several clusters, such as '%.60s' and '%.60s'; pick one with "
                             "--prometheus-label, as in cluster=NAME",
                             name, first, cluster);
    }
    return true;
}

static bool give_steps(const Page *page, PrometheusTaker *take, void *data, GError **error)
{
    for (size_t step = 0; step < page->steps->len; step++) {
        const GArray *cells = page->steps->pdata[step];
        g_autoptr(GPtrArray) rows = g_ptr_array_new();
        for (guint i = 0; i < cells->len; i++) {
            const Cell *cell = &g_array_index(cells, Cell, i);
            double *values = cell->row->row.values;
            if (cell->row->step != step + 1) {
                cell->row->step = step + 1;
                for (size_t measure = 0; measure < PROMETHEUS_MEASURES; measure++)
                    values[measure] = NAN;
                g_ptr_array_add(rows, &cell->row->row);
            }
            values[cell->measure] = fmax(values[cell->measure], cell->value);
        }
        if (!check_cluster(rows, page->prometheus->name, error) ||
            !take(data, page->start + (double)step * page->step, rows, error))
            return false;
    }
    return true;
}

bool prometheus_query(Prometheus *prometheus, const char *query, double seconds,
                      PrometheusTaker *take, void *data, GError **error)
{
    g_auto(Page) page = page_new(prometheus, NAN, NAN, 1);
    return read_page(&page, query, seconds, error) && give_steps(&page, take, data, error);
}

bool prometheus_query_range(Prometheus *prometheus, const char *query, PrometheusRange range,
                            PrometheusTaker *take, void *data, GError **error)
{
    size_t left = (size_t)fmax(floor((range.end - range.start) / range.step) + 1, 0);
    size_t most = (size_t)fmax(PAGE_SECONDS / range.step, 1);
    /* The first page shows how large a step is, and whether the server answers at all. */
    for (size_t count = 1; left; count = MIN(MIN(count, most), left)) {
        g_auto(Page) page = page_new(prometheus, range.start, range.step, count);
        if (!read_page(&page, query, PAGE_PATIENCE, error)) {
            if (count == 1)
                return false;
            /* Servers differ in how they say that a page is too large. */
            g_clear_error(error);
            most = count / 2;
            continue;
        }
        if (!give_steps(&page, take, data, error))
            return false;
        range.start += (double)count * range.step;
        left -= count;
        count = (size_t)fmax(PAGE_POINTS * (double)count / (double)(page.cells + 1), 1);
    }
    return true;
}
