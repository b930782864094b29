#!/usr/bin/env bats
load ../e2e/helpers
load helpers

advises() {
    as_user ann brim advise --json "${@:2}" >advice && holds "$1" <advice
}

@test "an ordinary user takes the advice, and the next run succeeds with less" {
    # It holds 100 MiB for a few samples, and fails if it was given less than it has used.
    cat >job.sh <<'END'
#!/bin/sh
#SBATCH -J "advised job" --output=/dev/null --chdir=/
#SBATCH --mem 3500 -t 2:00:00
perl -e '$held = "x"; $held x= 100 << 20; sleep 3; open STATUS, "/proc/self/status"; local $/;
    <STATUS> =~ /VmHWM:\s*(\d+)/; exit($1 > 1024 * $ENV{SLURM_MEM_PER_NODE})'
END
    chown ann job.sh
    advises '.memory_kept and .limit_kept and .changes == []' job.sh
    first=$(as_user ann sbatch --parsable --array=1-6 <job.sh)
    soon advises '.jobs == 6 and .count == 6 and .name == "advised job"' "$first"
    as_user bob brim advise --json job.sh | holds '.jobs == 0'

    advises '.edited and .memory_saved > 0.5 and .limit_saved > 0.5' job.sh --edit
    next=$(as_user ann sbatch --parsable --hold <job.sh)
    wanted=$(jq -c '[.memory, .limit]' advice)
    soon advises ".jobs == 6 and [.memory_request, .limit_request] == $wanted" "$next"
    scontrol release "$next"
    soon have_completed "$next" 1
}
