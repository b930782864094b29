#include "base/exec.h"

const Field exec_request_fields[] = {
    NAMED_FIELD(ExecRequest, BYTES, build),
    NAMED_FIELD(ExecRequest, BYTES, label),
    NAMED_FIELD(ExecRequest, REAL, started),
    {0},
};

const Field exec_result_fields[] = {
    NAMED_FIELD(ExecResult, INTEGER, status),
    NAMED_FIELD(ExecResult, REAL, cpu_time),
    NAMED_FIELD(ExecResult, REAL, peak_memory),
    NAMED_FIELD(ExecResult, REAL, disk_bytes),
    {0},
};

const Field build_view_fields[] = {
    NAMED_FIELD(BuildView, INTEGER, steps),    NAMED_FIELD(BuildView, INTEGER, most_running),
    NAMED_FIELD(BuildView, INTEGER, paused),   NAMED_FIELD(BuildView, REAL, seconds),
    NAMED_FIELD(BuildView, REAL, peak_memory), {0},
};

const Field build_step_fields[] = {
    NAMED_FIELD(BuildStep, LABEL, label),
    NAMED_FIELD(BuildStep, REAL, peak_memory),
    NAMED_FIELD(BuildStep, REAL, seconds),
    {0},
};
