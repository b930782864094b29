#!/usr/bin/env bats
# The units that the package installs.
# shellcheck disable=SC2016,SC2154
load helpers

unit_serves() {
    local main
    main=$(as_user 'systemctl --user show -P MainPID brim')
    gives ".pid == $main" status
}

@test "the user's unit gives jobs controllers, and restarts while one runs" {
    log_in strict2
    linger
    as_user 'systemctl --user start brim'
    eventually unit_serves
    # This session is killed at logout and can take no scope, so its job goes to the unit.
    start_job 'env -u XDG_RUNTIME_DIR'
    [[ $cgroup == */brim.service/brim-job-* ]]
    has "$cgroup" cgroup.controllers "cpu memory pids"

    as_user 'systemctl --user restart brim'
    eventually unit_serves
    has "$cgroup" cgroup.controllers "cpu memory pids"
    as_user 'systemctl --user kill --kill-whom=main --signal=KILL brim'
    eventually as_user '(($(systemctl --user show -P NRestarts brim)))'
    eventually unit_serves
    has "$cgroup" cgroup.controllers "cpu memory pids"

    log_out
    log_in
    finish_job
}

@test "a job does not go to the unit to escape its caller's limit on tasks" {
    log_in strict3
    linger
    as_user 'systemctl --user start brim'
    eventually unit_serves
    as_root "systemctl set-property --runtime ${session##*/} TasksMax=100"
    start_job
    [ "$cgroup" = "$session" ]
    [[ $warning == *KillUserProcesses* ]]
}

@test "the warning about logout follows lingering, with no restart, and is true" {
    log_in
    as_user 'systemctl --user start brim'
    eventually unit_serves
    # The first job keeps its spawner, and so all that the daemon knows of this caller.
    as_user "systemd-run --user --scope --quiet sh -ec '
        brim submit sleep 9999 2>before
        loginctl enable-linger; brim submit true 2>lingering
        loginctl disable-linger; brim submit true 2>after'"
    as_user 'grep "last logout" before; grep "last logout" after; test ! -s lingering'

    eventually as_user "pgrep -u $user -x sleep >pid"
    pid=$(as_user 'cat pid')
    log_out
    eventually is_gone "/proc/$pid"
}

@test "the system's units start, work and stop" {
    ssh_as root <<'END'
cat >/etc/slurm/slurm.conf <<CONF
ClusterName=test
SlurmctldHost=guest(127.0.0.1)
SlurmUser=slurm
StateSaveLocation=/var/lib/slurm/slurmctld
SlurmctldPidFile=/run/slurmctld.pid
MailProg=/bin/true
MessageTimeout=100
NodeName=guest NodeAddr=127.0.0.1 CPUs=1
PartitionName=main Nodes=guest Default=YES
CONF
cat >/etc/default/brim <<CONF
BRIM_SLURM_OPTIONS="--listen 127.0.0.1:8751"
BRIM_AGENT_OPTIONS="--server 127.0.0.1:8751 --interval 5"
CONF
systemctl start munge slurmctld
END
    eventually as_root sinfo
    local units="brim-slurm brim-agent brim-dashboard"
    as_root "systemctl start $units"
    eventually as_root 'journalctl -u brim-agent | grep "samples are being taken"'
    eventually as_root 'exec 3<>/dev/tcp/127.0.0.1/8750
        printf "GET /healthz HTTP/1.0\r\nHost: localhost\r\n\r\n" >&3; grep " 200 " <&3'
    as_root "test -s /var/lib/brim/token; systemctl stop $units"
    run -0 as_root "systemctl show -P Result -P NRestarts $units | sort -u | xargs"
    [ "$output" = "0 success" ]
}
