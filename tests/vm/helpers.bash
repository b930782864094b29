# shellcheck shell=bash
# The tests run here, and reach the guest that ./boot starts over ssh. Each has a user of its own
# there. The guest is slow, so they order events with gates and assert no speeds.

bats_require_minimum_version 1.5.0
export BATS_TEST_TIMEOUT=900

# ssh_as USER [SSH-OPTION...]: runs its standard input in a shell.
ssh_as() {
    ssh -F "$VM/ssh" "${@:2}" "$1@guest" 'bash -e' 3>&-
}

as_root() {
    ssh_as root <<<"$1"
}

# All of the user's commands share one login session, until log_out.
as_user() {
    ssh_as "$user" <<<"$1"
}

# log_in [NAME]: the first call of a test makes the user.
log_in() {
    if [ -z "${user:-}" ]; then
        user=${1:-user$BATS_SUITE_TEST_NUMBER}
        as_root "useradd --create-home --shell /bin/bash --password '*' $user"
    fi
    ssh_as "$user" -o ControlMaster=yes -fN </dev/null >/dev/null 2>&1
    session=$(as_user 'cut -d : -f 3 /proc/self/cgroup')
    [[ $session == */session-*.scope ]]
}

# Returns once logind has dealt with the end of the session.
log_out() {
    ssh_as "$user" -O exit </dev/null 2>/dev/null
    local id=${session##*/session-}
    eventually as_root "! loginctl show-session -P State ${id%.scope} | grep -xE 'active|online'"
}

linger() {
    as_root "loginctl enable-linger $user"
}

teardown() {
    [ -n "${user:-}" ] || return 0
    [ -n "${BATS_TEST_COMPLETED:-}" ] ||
        as_root "systemd-cgls --no-pager /user.slice; journalctl --no-pager -n 40" || true
    ssh_as "$user" -O exit </dev/null 2>/dev/null || true
    as_root "loginctl disable-linger $user
        slice=/sys/fs/cgroup/user.slice/user-\$(id -u $user).slice
        echo 1 >\$slice/cgroup.kill || [ ! -d \$slice ]"
}

eventually() {
    local deadline=$((SECONDS + ${patience:-240}))
    until "$@" >/dev/null 2>&1; do
        ((SECONDS < deadline)) || { echo "never true: $*"; "$@"; return 1; }
        sleep 1
    done
}

# start_job [PREFIX [OPTIONS [FIRST]]]: runs `PREFIX brim submit OPTIONS` for a job that runs FIRST
# and then waits for open_gate. Sets job, warning, and the pid and cgroup of the running job.
# shellcheck disable=SC2034
start_job() {
    gates=$((${gates:-0} + 1))
    as_user "mkfifo gate$gates
        ${1:-} brim submit ${2:-} '${3:-:}; echo \$\$ >pid$gates; read -r <gate$gates' >job 2>warning"
    job=$(as_user 'cat job')
    warning=$(as_user 'cat warning')
    eventually as_user "test -s pid$gates"
    pid=$(as_user "cat pid$gates")
    cgroup=$(cgroup_of "$pid")
}

# open_gate N: for the Nth job of the test.
open_gate() {
    as_root "timeout 240 tee /home/$user/gate$1 <<<open >/dev/null"
}

finish_job() {
    open_gate "$gates"
    as_user "brim wait $job"
}

cgroup_of() {
    as_root "cut -d : -f 3 /proc/$1/cgroup"
}

# has CGROUP FILE TEXT
has() {
    [ "$(as_root "cat /sys/fs/cgroup$1/$2" | tee /dev/stderr)" = "$3" ]
}

# gives FILTER ARGUMENTS: the jq filter holds for what brim prints as JSON.
gives() {
    as_user "brim $2 --json" | tee /dev/stderr | jq -en "input | ($1)" >/dev/null
}

is_stopped() {
    [[ $(as_root "ps -o stat= -p $1") == T* ]]
}

is_gone() {
    as_root "test ! -e $1"
}
