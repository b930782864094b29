#include "io/store/sql.h"

#include <errno.h>
#include <math.h>

#include "io/store/warnings.h"

void sql_warn_of_damage(const Store *store, const char *table)
{
    store_warn(store->name, "has a damaged row in its table `%s`; the other rows are still used",
               table);
}

void sql_fail(Store *store)
{
    if (store->error)
        return;
    int code = sqlite3_errcode(store->db) & 0xff, cause = sqlite3_system_errno(store->db);
    store->is_busy = code == SQLITE_BUSY;
    bool system = code == SQLITE_IOERR || code == SQLITE_CANTOPEN;
    if (code == SQLITE_FULL || (system && (cause == ENOSPC || cause == EDQUOT)))
        error_set(&store->error, ERROR_DISK_FULL, "cannot write %s: the disk is full", store->name);
    else if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        error_set(&store->error, ERROR_FAILED, "%s is damaged; " SQL_DAMAGE_ADVICE, store->name);
    else
        error_set(&store->error, ERROR_FAILED, "cannot use %s: %s", store->name,
                  system && cause ? g_strerror(cause) : sqlite3_errmsg(store->db));
}

void sql_script(Store *store, const char *text)
{
    if (!store->error && sqlite3_exec(store->db, text, NULL, NULL, NULL) != SQLITE_OK)
        sql_fail(store);
}

static char *with_columns(const Field *fields, const char *text, bool insert)
{
    g_autoptr(GString) columns = g_string_new("");
    g_autoptr(GString) values = g_string_new("");
    for (const Field *field = fields; field->name; field++) {
        const char *comma = field == fields ? "" : ", ";
        g_string_append_printf(columns, "%s%s", comma, field->name);
        g_string_append_printf(values, "%s%s", comma,
                               g_str_equal(field->name, "id") ? "nullif(?, 0)" : "?");
    }
    return insert ? g_strdup_printf("%s (%s) VALUES (%s)", text, columns->str, values->str)
                  : g_strdup_printf("SELECT %s %s", columns->str, text);
}

static sqlite3_stmt *prepare(Store *store, const Field *fields, const char *text, bool insert)
{
    if (store->error)
        return NULL;
    sqlite3_stmt *statement = g_hash_table_lookup(store->statements, text);
    if (statement)
        return statement;
    g_autofree char *whole = fields ? with_columns(fields, text, insert) : g_strdup(text);
    if (sqlite3_prepare_v3(store->db, whole, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL))
        sql_fail(store);
    else
        g_hash_table_insert(store->statements, (void *)text, statement);
    return statement;
}

sqlite3_stmt *sql_query(Store *store, const Field *fields, const char *text, const char *types, ...)
{
    sqlite3_stmt *statement = prepare(store, fields, text, false);
    va_list values;
    va_start(values, types);
    for (int i = 0; statement && types[i]; i++) {
        if (types[i] == 'i')
            sqlite3_bind_int64(statement, i + 1, va_arg(values, int64_t));
        else if (types[i] == 'd')
            sqlite3_bind_double(statement, i + 1, va_arg(values, double));
        else
            sqlite3_bind_text(statement, i + 1, va_arg(values, const char *), -1, SQLITE_TRANSIENT);
    }
    va_end(values);
    return statement;
}

bool sql_row(Store *store, sqlite3_stmt *statement)
{
    if (!statement)
        return false;
    int result = sqlite3_step(statement);
    if (result == SQLITE_ROW)
        return true;
    if (result != SQLITE_DONE)
        sql_fail(store);
    sqlite3_reset(statement);
    sqlite3_clear_bindings(statement);
    return false;
}

bool sql_read(Store *store, sqlite3_stmt *statement, const Field *fields, void *object)
{
    bool is_whole = true;
    for (int i = 0; fields[i].name; i++) {
        void *member = (char *)object + fields[i].offset;
        bool null = sqlite3_column_type(statement, i) == SQLITE_NULL;
        if (fields[i].type == FIELD_FLAG) {
            *(bool *)member = sqlite3_column_int64(statement, i) != 0;
        } else if (fields[i].type == FIELD_INTEGER) {
            *(int64_t *)member = sqlite3_column_int64(statement, i);
        } else if (fields[i].type == FIELD_REAL) {
            *(double *)member = null ? NAN : sqlite3_column_double(statement, i);
        } else if (!null || fields[i].type == FIELD_PACKED) {
            const char *bytes = sqlite3_column_blob(statement, i);
            size_t length = (size_t)sqlite3_column_bytes(statement, i);
            if (!field_set_bytes(&fields[i], object, bytes, length)) {
                sql_warn_of_damage(store, sqlite3_column_table_name(statement, i));
                is_whole = false;
            }
        }
    }
    return is_whole;
}

GArray *sql_read_all(Store *store, sqlite3_stmt *statement, const Field *fields, size_t size)
{
    GArray *rows = g_array_new(false, true, (guint)size);
    while (sql_row(store, statement)) {
        g_array_set_size(rows, rows->len + 1);
        void *row = rows->data + (rows->len - 1) * size;
        if (!sql_read(store, statement, fields, row)) {
            fields_clear(fields, row);
            g_array_set_size(rows, rows->len - 1);
        }
    }
    return rows;
}

int64_t sql_number(Store *store, sqlite3_stmt *statement)
{
    int64_t number = 0;
    while (sql_row(store, statement))
        number = sqlite3_column_int64(statement, 0);
    return number;
}

int64_t sql_change(Store *store, sqlite3_stmt *statement)
{
    sql_number(store, statement);
    return store->error ? 0 : sqlite3_changes64(store->db);
}

GArray *sql_numbers(Store *store, sqlite3_stmt *statement)
{
    GArray *numbers = g_array_new(false, false, sizeof(int64_t));
    while (sql_row(store, statement))
        g_array_append_vals(numbers, &(int64_t){sqlite3_column_int64(statement, 0)}, 1);
    return numbers;
}

static void bind_bytes(sqlite3_stmt *statement, int place, const Field *field, const void *object)
{
    g_autoptr(GBytes) bytes = field_get_bytes(field, object);
    if (!bytes)
        return;
    size_t length;
    const char *data = g_bytes_get_data(bytes, &length);
    data = length ? data : "";
    if (field->type == FIELD_BYTES || field->type == FIELD_LABEL)
        sqlite3_bind_text64(statement, place, data, length, SQLITE_TRANSIENT, SQLITE_UTF8);
    else
        sqlite3_bind_blob64(statement, place, data, length, SQLITE_TRANSIENT);
}

static void bind_packed(sqlite3_stmt *statement, int place, const Layout *layout,
                        const void *member)
{
    size_t size = layout_size(layout);
    void *bytes = g_malloc(size);
    layout_pack(layout, member, bytes);
    sqlite3_bind_blob64(statement, place, bytes, size, g_free);
}

int64_t sql_insert(Store *store, const Field *fields, const char *text, const void *object)
{
    sqlite3_stmt *statement = prepare(store, fields, text, true);
    for (int i = 0; statement && fields[i].name; i++) {
        const void *member = (const char *)object + fields[i].offset;
        if (fields[i].type == FIELD_FLAG)
            sqlite3_bind_int(statement, i + 1, *(const bool *)member);
        else if (fields[i].type == FIELD_INTEGER)
            sqlite3_bind_int64(statement, i + 1, *(const int64_t *)member);
        else if (fields[i].type == FIELD_REAL) /* SQLite takes NAN as NULL. */
            sqlite3_bind_double(statement, i + 1, *(const double *)member);
        else if (fields[i].type == FIELD_PACKED)
            bind_packed(statement, i + 1, fields[i].layout, member);
        else
            bind_bytes(statement, i + 1, &fields[i], object);
    }
    return sql_change(store, statement) ? sqlite3_last_insert_rowid(store->db) : 0;
}
