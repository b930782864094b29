-- Keeps users out of the partition that brim overcommits with. Copy it beside slurm.conf, and call it
-- at the end of job_submit.lua, before any last `return`. The line may also be all of that script:
--
--     dofile("/etc/slurm/brim_guard.lua").protect("over")
--
-- If `brim slurm serve` runs as SlurmUser, add that user's uid: protect("over", 64030).
-- It runs under the controller's locks, so it must never wait for anything.

local guard = {}

-- The low byte of a job's state, while it waits.
local PENDING = 0

---@param partitions string|nil
---@param wanted string
---@return boolean
local function names(partitions, wanted)
    for name in string.gmatch(partitions or "", "[^,]+") do
        if name == wanted then
            return true
        end
    end
    return false
end

-- Whether a change would alter where a job runs or how many CPUs it gets.
---@param change table
---@return boolean
local function resizes(change)
    for _, field in ipairs({ "min_cpus", "num_tasks", "min_nodes" }) do
        if change[field] ~= slurm.NO_VAL then
            return true
        end
    end
    for _, field in ipairs({ "cpus_per_task", "pn_min_cpus", "ntasks_per_node" }) do
        if change[field] ~= slurm.NO_VAL16 then
            return true
        end
    end
    return change.req_nodes ~= nil
end

-- `brim slurm check` looks for these words.
---@param over string
---@param more string
---@return integer
local function refuse(over, more)
    slurm.log_user("Only brim moves jobs into the partition %s.%s", over, more)
    return slurm.ESLURM_ACCESS_DENIED
end

-- Checks before the site's own function, which may fail, and after it, since it may set the partition.
---@param check fun(...): integer
---@param own (fun(...): integer)|nil
---@return fun(...): integer
local function around(check, own)
    return function(...)
        local status = check(...)
        if status == slurm.SUCCESS and own then
            status = own(...) or slurm.SUCCESS
        end
        return status == slurm.SUCCESS and check(...) or status
    end
end

-- Wraps the script's slurm_job_submit and slurm_job_modify, which it need not have.
---@param over string
---@param slurm_user integer|nil
function guard.protect(over, slurm_user)
    local modify

    -- Even root is refused, since brim only moves jobs. That lets any user test the guard.
    ---@param job table
    ---@return integer
    local function check_submit(job)
        if not names(job.partition, over) then
            return slurm.SUCCESS
        end
        return refuse(over, slurm_job_modify == modify and "" or " Its slurm_job_modify was replaced.")
    end

    ---@param change table
    ---@param job table
    ---@param _ table
    ---@param uid integer
    ---@return integer
    local function check_modify(change, job, _, uid)
        if uid == 0 or uid == slurm_user or not names(change.partition or job.partition, over) then
            return slurm.SUCCESS
        end
        if not names(job.partition, over) then
            return refuse(over, "")
        end
        -- brim chose the node for the job as it was. Once it runs, Slurm only lets it shrink.
        if job.job_state % 256 == PENDING and resizes(change) then
            return refuse(over, " To resize this job, give it another partition as well.")
        end
        return slurm.SUCCESS
    end

    modify = around(check_modify, slurm_job_modify)
    slurm_job_submit = around(check_submit, slurm_job_submit)
    slurm_job_modify = modify
end

return guard
