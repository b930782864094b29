-- Keeps users out of the partition that brim overcommits with, and keeps the jobs that it has moved
-- there as they are. Put it beside slurm.conf, or add these checks to the script that is there.
-- It runs under the controller's locks, so it must never wait for anything.

local OVER = "over"
-- The users that `brim slurm serve` may run as. Add SlurmUser's uid if it does not run as root.
local TRUSTED = { [0] = true }

---@param partitions string|nil
---@return boolean
local function names_over(partitions)
    for name in string.gmatch(partitions or "", "[^,]+") do
        if name == OVER then
            return true
        end
    end
    return false
end

---@param job table
---@param uid integer
---@return integer
local function check(job, uid)
    if names_over(job.partition) and not TRUSTED[uid] then
        slurm.log_user("Only brim puts jobs into the partition %s.", OVER)
        return slurm.ERROR
    end
    return slurm.SUCCESS
end

---@param job table
---@param _ table
---@param uid integer
---@return integer
function slurm_job_submit(job, _, uid)
    return check(job, uid)
end

---@param change table
---@param job table
---@param _ table
---@param uid integer
---@return integer
function slurm_job_modify(change, job, _, uid)
    -- Or its owner could point a moved job at another node, or make it larger.
    if names_over(job.partition) and change.partition == nil then
        return check(job, uid)
    end
    return check(change, uid)
end

return slurm.SUCCESS
