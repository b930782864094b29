#include "io/formats/job_columns.h"

#include "io/formats/header.h"

G_STATIC_ASSERT(JOB_FIELDS <= HEADER_MOST_FIELDS);

/* A fixed-width header cuts TimelimitRaw short. */
/* clang-format off */
#define SHARED_HEADINGS                                                                            \
    [JOB_ID] = {"JobID", SHAPE_NUMBER},                                                            \
    [JOB_ID_RAW] = {"JobIDRaw", SHAPE_NUMBER},                                                     \
    [JOB_SLURM_NAME] = {"JobName", SHAPE_FREE},                                                    \
    [JOB_PARTITION] = {"Partition", SHAPE_WORD},                                                   \
    [JOB_ELAPSED_RAW] = {"ElapsedRaw", SHAPE_NUMBER},                                              \
    [JOB_TIME_LIMIT_RAW] = {"TimelimitRaw,TimelimitR", SHAPE_NUMBER},                              \
    [JOB_COMMENT] = {"Comment", SHAPE_SCRIPT},                                                     \
    [JOB_N_TASKS] = {"NTasks", SHAPE_NUMBER},                                                      \
    [JOB_REQ_MEM] = {"ReqMem", SHAPE_NUMBER},                                                      \
    [JOB_MAX_RSS] = {"MaxRSS", SHAPE_NUMBER},                                                      \
    [JOB_AVE_RSS] = {"AveRSS", SHAPE_NUMBER},                                                      \
    [JOB_TOTAL_CPU] = {"TotalCPU", SHAPE_NUMBER},                                                  \
    [JOB_AVE_CPU] = {"AveCPU", SHAPE_NUMBER},                                                      \
    [JOB_CPU_TIME] = {"cpu_time", SHAPE_NUMBER},                                                   \
    [JOB_ALLOC_TRES] = {"AllocTRES", SHAPE_LIST},                                                  \
    [JOB_REQ_TRES] = {"ReqTRES", SHAPE_LIST},                                                      \
    [JOB_USED_TRES] = {"TRESUsageInTot", SHAPE_LIST}
/* clang-format on */

static const Heading sacct_headings[JOB_SACCT_FIELDS + 1] = {
    SHARED_HEADINGS,
    [JOB_USER] = {"User", SHAPE_WORD},
    [JOB_UID] = {"UID", SHAPE_NUMBER},
    [JOB_ACCOUNT] = {"Account", SHAPE_WORD},
    [JOB_STATE] = {"State", SHAPE_NAME},
    [JOB_EXIT_CODE] = {"ExitCode", SHAPE_NUMBER},
    [JOB_SUBMIT] = {"Submit", SHAPE_NUMBER},
    [JOB_START] = {"Start", SHAPE_NUMBER},
    [JOB_END] = {"End", SHAPE_NUMBER},
    [JOB_ELAPSED] = {"Elapsed", SHAPE_NUMBER},
    [JOB_TIME_LIMIT] = {"Timelimit", SHAPE_NUMBER},
    [JOB_ALLOC_CPUS] = {"AllocCPUS", SHAPE_NUMBER},
    [JOB_N_CPUS] = {"NCPUS", SHAPE_NUMBER},
    [JOB_REQ_CPUS] = {"ReqCPUS", SHAPE_NUMBER},
    [JOB_N_NODES] = {"NNodes", SHAPE_NUMBER},
};

/* The synonyms are those of exports from databases and data frames. */
static const Heading job_csv_headings[JOB_FIELDS + 1] = {
    SHARED_HEADINGS,
    [JOB_USER] = {"user,user_name,owner", SHAPE_WORD},
    [JOB_UID] = {"UID,user_id,id_user", SHAPE_WORD},
    [JOB_ACCOUNT] = {"account,project", SHAPE_WORD},
    [JOB_STATE] = {"state,job_state,status", SHAPE_WORD},
    [JOB_EXIT_CODE] = {"ExitCode,exit_status,return_code", SHAPE_WORD},
    [JOB_SUBMIT] = {"submit,submit_time,time_submit,submission_time,submitted,submitted_at",
                    SHAPE_NUMBER},
    [JOB_START] = {"start,start_time,time_start,started,started_at", SHAPE_NUMBER},
    [JOB_END] = {"end,end_time,time_end,finish_time,ended,ended_at,finished_at", SHAPE_NUMBER},
    [JOB_ELAPSED] = {"Elapsed,run_time,elapsed_time,wallclock_used,duration", SHAPE_NUMBER},
    [JOB_TIME_LIMIT] = {"Timelimit,wallclock_req,walltime_req,req_time,requested_time",
                        SHAPE_NUMBER},
    [JOB_ALLOC_CPUS] = {"AllocCPUS,cpus_alloc,num_cores_alloc", SHAPE_NUMBER},
    [JOB_N_CPUS] = {"NCPUS,num_cpus,cpu_num,nprocs,processors,cores", SHAPE_NUMBER},
    [JOB_REQ_CPUS] = {"ReqCPUS,cpus_request,cpus_req,processors_req,num_cores_req", SHAPE_NUMBER},
    [JOB_N_NODES] = {"NNodes,node_count,num_nodes,nodes_alloc", SHAPE_NUMBER},
    [JOB_JOB] = {"job,id_job,job_number", SHAPE_WORD},
    [JOB_ARRAY_TASK] = {"array_task,array_task_id,array_index,array_pos", SHAPE_WORD},
    [JOB_NAME] = {"name", SHAPE_FREE},
    [JOB_QUEUE] = {"queue,queue_name", SHAPE_WORD},
    [JOB_RUN] = {"run", SHAPE_NUMBER},
    [JOB_LIMIT] = {"limit", SHAPE_NUMBER},
    [JOB_CPUS] = {"cpus", SHAPE_NUMBER},
    [JOB_MEMORY] = {"memory", SHAPE_NUMBER},
    [JOB_MEMORY_REQUEST] = {"memory_request", SHAPE_NUMBER},
    [JOB_INPUT_BYTES] = {"input_bytes", SHAPE_NUMBER},
    [JOB_GPUS] = {"gpus", SHAPE_NUMBER},
    [JOB_GPU_TIME] = {"gpu_time", SHAPE_NUMBER},
    [JOB_EXIT] = {"exit", SHAPE_WORD},
    [JOB_CLASS] = {"class", SHAPE_WORD},
};

static bool is_submission(const char *start)
{
    return !*start || strstr(start, "sbatch") || strstr(start, "srun") || strstr(start, "salloc");
}

static bool is_absolute(const char *start)
{
    return !*start || *start == '/';
}

/* Any other column may hold any text. */
static const Unread sacct_unread[] = {
    {"AllocNodes,AssocID,AveDiskRead,AveDiskWrite,AvePages,AveVMSize,ConsumedEnergy,"
     "ConsumedEnergyRaw,CPUTimeRAW,DBIndex,DerivedExitCode,Eligible,GID,MaxDiskRead,"
     "MaxDiskReadTask,MaxDiskWrite,MaxDiskWriteTask,MaxPages,MaxPagesTask,MaxRSSTask,MaxVMSize,"
     "MaxVMSizeTask,MinCPU,MinCPUTask,Planned,PlannedCPU,PlannedCPURAW,Priority,QOSRAW,ReqNodes,"
     "ReservationId,Reserved,Restarts,ResvCPU,ResvCPURAW,SegmentSize,Suspended,SystemCPU,UserCPU,"
     "WCKeyID",
     SHAPE_NUMBER, NULL},
    {"AveCPUFreq,BlockID,Cluster,FailedNode,Group,Layout,MaxDiskReadNode,MaxDiskWriteNode,"
     "MaxPagesNode,MaxRSSNode,MaxVMSizeNode,MinCPUNode,QOS,Reason,ReqCPUFreq,ReqCPUFreqGov,"
     "ReqCPUFreqMax,ReqCPUFreqMin,Reservation,SLUID",
     SHAPE_WORD, NULL},
    {"AllocGRES,Flags,NodeList,QOSREQ,ReqGRES,ReqReservation,TRESUsageInAve,TRESUsageInMax,"
     "TRESUsageInMaxNode,TRESUsageInMaxTask,TRESUsageInMin,TRESUsageInMinNode,TRESUsageInMinTask,"
     "TRESUsageOutAve,TRESUsageOutMax,TRESUsageOutMaxNode,TRESUsageOutMaxTask,TRESUsageOutMin,"
     "TRESUsageOutMinNode,TRESUsageOutMinTask,TRESUsageOutTot",
     SHAPE_LIST, NULL},
    {"Constraints,Licenses", SHAPE_CHOICE, NULL},
    {"WorkDir", SHAPE_PATH, is_absolute},
    {"Container,StdErr,StdIn,StdOut,McsLabel,WCKey", SHAPE_PATH, NULL},
    {"SubmitLine", SHAPE_SCRIPT, is_submission},
    {"AdminComment,SystemComment,Extra", SHAPE_SCRIPT, NULL},
    {0},
};

const Dialect sacct_dialect = {
    .headings = sacct_headings, .is_unquoted = true, .unread = sacct_unread};
const Dialect job_csv_dialect = {.headings = job_csv_headings};
