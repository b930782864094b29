#pragma once

/* Queries, for the files of this folder. Statements are cached by the address of their text,
 * which must be a literal. types has a letter for each parameter: i int64_t, d double, s string. */

#include <sqlite3.h>

#include "base/error.h"
#include "base/fields.h"

typedef struct Store {
    sqlite3 *db;
    char *name;
    bool shared;
    bool durable;
    GHashTable *statements;
    GError *error;
    bool is_busy; /* the latest failure was only that another process held a lock */
} Store;

#define SQL_DAMAGE_ADVICE                                                                          \
    "try `brim salvage FILE`, restore it from a backup, or move it and its -wal file aside to "    \
    "start afresh"

/* Warns of a damaged row in that table. */
void sql_warn_of_damage(const Store *store, const char *table);
/* Takes the connection's latest error as the store's, unless that has one. */
void sql_fail(Store *store);
void sql_script(Store *store, const char *text);

/* With fields, text is what follows "SELECT columns". Step the result until sql_row is false. */
sqlite3_stmt *sql_query(Store *store, const Field *fields, const char *text, const char *types,
                        ...);
bool sql_row(Store *store, sqlite3_stmt *statement);
/* Reads the row into object. False, with a warning, if a value does not fit its member; the others
 * are still read. */
bool sql_read(Store *store, sqlite3_stmt *statement, const Field *fields, void *object);
/* All rows that are whole, as an array of objects of this size. */
GArray *sql_read_all(Store *store, sqlite3_stmt *statement, const Field *fields, size_t size);

/* One query for each MatchLevel, made by a macro from its column's name. */
#define SQL_FOR_EACH_MATCH_LEVEL(query)                                                            \
    {                                                                                              \
        query("like_exact"), query("like_settings"), query("like_shape"), query("like_program")    \
    }

/* Each runs a statement to its end. sql_change returns the number of changed rows, sql_number the
 * first column of the last row or 0, and sql_numbers the first column of all rows. */
int64_t sql_change(Store *store, sqlite3_stmt *statement);
int64_t sql_number(Store *store, sqlite3_stmt *statement);
GArray *sql_numbers(Store *store, sqlite3_stmt *statement);

#define SQL_CHANGE(store, ...) sql_change(store, sql_query(store, NULL, __VA_ARGS__))
#define SQL_NUMBER(store, ...) sql_number(store, sql_query(store, NULL, __VA_ARGS__))
#define SQL_NUMBERS(store, ...) sql_numbers(store, sql_query(store, NULL, __VA_ARGS__))

/* text is what precedes "(columns) VALUES". An id of 0 gets a new one. Returns the row's id. */
int64_t sql_insert(Store *store, const Field *fields, const char *text, const void *object);
