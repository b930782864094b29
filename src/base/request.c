#include "base/request.h"

const Field request_fields[] = {
    FIELD(Request, "ids", WORDS, ids),
    FIELD(Request, "number", INTEGER, number),
    FIELD(Request, "joblog", INTEGER, joblog),
    FIELD(Request, "cursor", INTEGER, cursor),
    FIELD(Request, "more", FLAG, more),
    FIELD(Request, "token", BYTES, token),
    FIELD(Request, "all", FLAG, all),
    FIELD(Request, "progress", FLAG, progress),
    FIELD(Request, "environment", WORDS, environment),
    {0},
};

const Field page_fields[] = {
    FIELD(Page, "cursor", INTEGER, cursor),
    FIELD(Page, "more", FLAG, more),
    {0},
};

const Field retention_fields[] = {
    FIELD(Retention, "jobs", REAL, jobs),
    FIELD(Retention, "logs", REAL, logs),
    FIELD(Retention, "history", REAL, history),
    FIELD(Retention, "forget", FLAG, forget),
    {0},
};

const Field edit_fields[] = {
    NAMED_FIELD(Edit, REAL, priority),
    NAMED_FIELD(Edit, REAL, limit),
    NAMED_FIELD(Edit, REAL, cpus),
    NAMED_FIELD(Edit, REAL, memory),
    NAMED_FIELD(Edit, WORDS, resources),
    NAMED_FIELD(Edit, FLAG, takes_batches),
    {0},
};

const Field named_group_fields[] = {
    NAMED_FIELD(NamedGroup, BYTES, name),
    FIELD(NamedGroup, "max_jobs", INTEGER, limit),
    NAMED_FIELD(NamedGroup, INTEGER, flow),
    {0},
};

void request_clear(Request *request)
{
    fields_clear(request_fields, request);
}

int64_t request_id(const char *text)
{
    int64_t id;
    return g_ascii_string_to_signed(text, 10, 1, INT64_MAX, &id, NULL) ? id : 0;
}

int64_t request_need(const char *text)
{
    return *text == 'b' ? -request_id(text + 1) : request_id(text);
}
