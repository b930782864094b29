# shellcheck shell=bash
# What the benchmarks share. Each runs in a scratch folder below the build, since /tmp may not be
# a disk, and with no settings of the user's.

set -euo pipefail
export LC_ALL=C
bench=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
build=${BUILD:-$bench/../build}
PATH=$build/bin:$build/bench:$bench:$PATH
scratch=$(mktemp -d "$build/scratch.XXXXXX")
cd "$scratch"
unset "${!BRIM_@}"
export BRIM_HOME=$scratch/home BRIM_CONFIG=/dev/null PARALLEL_HOME=$scratch
touch will-cite
# shellcheck disable=SC2034
cores=$(nproc) rounds=${ROUNDS:-3}

drop_home() {
    if [ -d "$1" ]; then
        BRIM_HOME=$1 brim cancel --all
        BRIM_HOME=$1 brim stop
        rm -rf "$1"
    fi
}

clean_up() {
    for home in "$scratch"/home*; do drop_home "$home"; done
    rm -rf "$scratch"
}
trap clean_up EXIT

median() {
    sort -g | awk '{ v[NR] = $1 } END { print (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2 }'
}

# Prints the seconds that a command takes.
seconds_of() {
    local began=$EPOCHREALTIME
    "$@" >/dev/null
    awk -v from="$began" -v to="$EPOCHREALTIME" 'BEGIN { printf "%.3f\n", to - from }'
}

# work_lines COUNT OPTION...: jobs that take 1, 1.5 and 2 seconds in turn.
work_lines() {
    local count=$1 lengths=(1 1.5 2) i
    shift
    for ((i = 0; i < count; i++)); do echo "work --mib 20 $* --seconds ${lengths[i % 3]}"; done
}

# median_stretch ALONE JOBLOG: wall time over the median time of the same command in ALONE.
median_stretch() {
    sort -t $'\t' -k4,4g "$1" | awk -F '\t' '
        $1 == "Seq" { next }
        NR == FNR { alone[$9, ++count[$9]] = $4; next }
        { print $4 / alone[$9, int((count[$9] + 1) / 2)] }' - "$2" | median
}

# Prints the median seconds of several runs of a command.
typical_seconds() {
    local round
    for ((round = 0; round < rounds; round++)); do seconds_of "$@"; done | median
}

# heading CELL...: the top of a table.
heading() {
    printf '\n|' && printf ' %s |' "$@" && printf '\n|' && printf -- '---|%.0s' "$@" && echo
}

# Prints each JSON array that the jq filter gives as a row of a table.
rows() {
    jq -r "${@:2}" 'def to(digits): if . then (. * pow(10; digits) | round) / pow(10; digits) else "" end;
        def percent: (. * 100 | to(2) | tostring) + "%";
        '"$1"' | "| " + (map(tostring) | join(" | ")) + " |"'
}

# made_up_log JOBS: job CSV for a machine of 256 processors at about 70% load.
made_up_log() {
    awk -v jobs="$1" 'BEGIN {
        srand(1)
        print "job,user,name,submit,run,limit,cpus"
        for (job = 1; job <= jobs; job++) {
            user = int(200 * rand() ^ 2); kind = int(5 * rand()); time += -200 * log(1 - rand())
            size = 60 * 2 ^ ((user + kind) % 8)
            printf "%d,u%d,task%d,%d,%d,%d,%d\n", job, user, kind, time, 1 + size * 2 * rand(),
                4 * size, 2 ^ ((user * 3 + int(kind / 2)) % 7)
        }
    }'
}
