#!/usr/bin/env bats
load ../e2e/helpers
load helpers

ann() {
    as_user ann "$@"
}

# Starts `brim run --on slurm` as ann. It sets pid, and the client's own is in the file client.
start_run() {
    afterwards ann brim stop
    rm -f client
    # shellcheck disable=SC2016
    in_background ann env --default-signal=INT sh -c 'echo $$ >client; exec "$@"' sh \
        brim run --on slurm --json "$@" >summary 2>output
    soon test -s client
    cat client >>started
}

run_on_slurm() {
    start_run "$@"
    finish
    cat output summary
}

# Each job notes its number and node, and waits for the gate.
# shellcheck disable=SC2016
gated='echo {} $SLURMD_NODENAME >>began; flock -s gate true; echo out {}'

have_begun() {
    has_lines began "$1"
}

each_began_once() {
    diff <(cut -d ' ' -f 1 began | sort -n) <(seq "$1")
}

allocations_are() {
    [ "$(squeue --all --noheader --states="$1" | wc -l)" -eq "$2" ]
}

ann_gives() {
    ann brim "${@:2}" --json | holds "$1"
}

kill_daemon() {
    kill -KILL "$(ann brim status --json | jq .pid)"
}

@test "from outside, every job runs once with its output whole, and what it used is learned" {
    head -c 300000 /dev/urandom >bytes
    job='echo {} >>began; sleep 0.2; head -c {}000 bytes; echo error {} >&2'
    ann brim run --on slurm -n -- "$job" ::: $(seq 90) >commands 2>plan
    has_lines commands 90
    grep -E '10 x srun .* --cpus-per-task=2$' plan
    queue_is_empty

    afterwards ann brim stop
    ann brim run --on slurm --keep-order --joblog log -- "$job" ::: $(seq 89) 300 >got 2>errors
    cmp got <(for size in $(seq 89) 300; do head -c "$size"000 bytes; done)
    [ "$(grep -c '^error [0-9]*$' errors)" -eq 90 ]
    diff <(sort -n began) <(seq 89 && echo 300)
    [ "$(cut -f 2 log | grep -c '^n[123]$')" -eq 90 ]
    [ "$(cut -f 2 log | sort -u | wc -l)" -gt 2 ]
    patience=10 soon queue_is_empty

    ann brim run --on slurm -n --max-nodes 1 -- "$job" ::: $(seq 89) 2>plan >/dev/null
    grep -E '1 x srun .* --cpus-per-task=2 --mem=[0-9]+M --time=[3-9]$' plan
}

@test "inside an allocation it uses those nodes, asks for nothing, and starts nothing that would be cut short" {
    printf 'Seq\tHost\tStarttime\tJobRuntime\tSend\tReceive\tExitval\tSignal\tCommand\n' >long.log
    for i in 1 2 3 4 5; do printf '%s\t:\t%s\t7200\t0\t0\t0\t0\ttouch late\n' $i $((EPOCHSECONDS - 9999 * i)); done >>long.log
    ann brim import long.log
    printf 'node,cores,memory_gb,speed,w0,w100\nn1,2,4,1,100,300\nn2,2,4,1,10,30\n' >cluster.csv
    cat >script <<END
#!/bin/sh
PATH=$CLUSTER/brim/bin:\$PATH
brim run --on slurm -k -- '$gated' ::: $(seq -s ' ' 12) >got
brim run --on slurm --cluster cluster.csv -- 'echo \$SLURMD_NODENAME {}' ::: cheapest >cheap
brim run --on slurm -- touch {} ::: late 2>late.err
echo \$? >status
END
    job=$(ann sbatch --parsable --nodelist=n1,n2 --nodes=2 --exclusive --time=20 --output=script.log script)
    soon grep -q n1 began
    soon grep -q n2 began
    allocations_are pending,running 1
    open_gate
    soon have_completed "$job" 1
    [ "$(count_since "$job" User ann)" -eq 1 ]
    each_began_once 12
    diff got <(seq -f 'out %g' 12)
    [ "$(cat cheap)" = 'n2 cheapest' ]
    [ ! -e late ]
    [ "$(cat status)" = 1 ]
    grep -E '1 not run; on n., it may run for [12]h.*ends in (19|20)m' late.err
    soon queue_is_empty
}

@test "a node that fails and an allocation that is cancelled lose their running jobs alone, which --resume runs" {
    start_run -j 2 --max-nodes 3 -- "$gated" ::: $(seq 12)
    soon have_begun 6
    scontrol update NodeName=n2 State=down Reason=test
    scancel --nodelist=n3 --user=ann
    soon ann_gives 'map(select(.state == "lost")) | map(.node) | sort == ["n2", "n2", "n3", "n3"]' ls --all
    ann brim ls --all --json | jq -r '.[] | select(.state == "lost") | .reason' | tee reasons
    grep -i 'n3.*cancel\|n3.*terminat\|n3.*revoked' reasons
    grep -i 'n2.*node fail' reasons
    open_gate
    finish
    [ "$status" -eq 1 ]
    holds '.succeeded == 8 and .failed == 4' <summary
    each_began_once 12

    run_on_slurm -j 2 --resume -- "$gated" ::: $(seq 12)
    holds '.succeeded == 4 and .skipped == 8' <summary
    have_begun 16
    patience=10 soon queue_is_empty
}

@test "a job that ends well at Slurm's signal is lost all the same, and --retries runs it again" {
    start_run --retries 1 -- 'trap "exit 0" TERM; echo {} >>began; flock -s gate true & wait; echo whole' ::: 1
    soon have_begun 1
    scancel --user=ann
    soon have_begun 2
    open_gate
    finish
    [ "$status" -eq 0 ]
    [ "$(grep -c whole output)" -eq 1 ]
}

@test "a script that ends well because Slurm's signal reaches its child first is lost" {
    # shellcheck disable=SC2016
    start_run -- 'sleep 100 & echo $! >child; echo {} >>began; wait; echo whole' ::: 1
    soon have_begun 1
    # Slurm's own order of signals, with the delay that a busy node can put between them.
    worker=$(pgrep --exact brim-worker)
    kill -CONT "$worker"
    kill -TERM "$(cat child)"
    sleep 0.3
    kill -TERM "$worker"
    finish
    [ "$status" -eq 1 ]
    holds '.succeeded == 0 and .failed == 1' <summary
}

@test "so is one whose worker reads Slurm's signal only after the hold on its result" {
    # shellcheck disable=SC2016
    start_run -- 'sleep 100 & echo $! >child; echo {} >>began; wait; echo whole' ::: 1
    soon have_begun 1
    worker=$(pgrep --exact brim-worker)
    kill -CONT "$worker"
    kill -TERM "$(cat child)"
    sleep 0.3
    kill -STOP "$worker"
    kill -TERM "$worker"
    sleep 1.2
    kill -CONT "$worker"
    finish
    [ "$status" -eq 1 ]
    holds '.succeeded == 0 and .failed == 1' <summary
}

@test "jobs outlive a killed daemon, and are lost with a killed broker; none runs twice" {
    start_run -j 2 --max-nodes 2 -- "$gated" ::: $(seq 40)
    soon have_begun 4
    kill_daemon
    soon ann_gives '.running == 4' status
    kill -KILL "$(pgrep --full "brim-broker $PWD/home-ann")"
    soon have_begun 8
    ann_gives '.lost == 4' status
    open_gate
    for _ in 1 2 3 4 5; do
        sleep 0.0$((RANDOM % 10))
        kill_daemon
    done
    finish
    holds '.succeeded == 36 and .failed == 4' <summary
    each_began_once 40
    [ "$(grep -c '^out' output)" -eq 36 ]
    # A daemon that is killed after the last job leaves it to the broker to give the nodes back.
    patience=59 soon queue_is_empty
}

@test "a node gives its allocation back itself when all that asked for it is killed" {
    start_run -- "$gated" ::: 1
    soon have_begun 1
    mapfile -t pids < <(pgrep --uid ann --full '^(srun |[^ ]*/brim-broker )')
    [ "${#pids[@]}" -ge 2 ]
    kill -STOP "${pids[@]}"
    kill -KILL "${pids[@]}"
    finish
    holds '.failures[0].state == "lost"' <summary
    open_gate
    patience=59 soon queue_is_empty
}

@test "Ctrl-C and a killed client give back what is held and what is asked for" {
    for signal in INT KILL; do
        rm -f began
        start_run -j 2 -- "$gated" ::: $(seq 20)
        soon have_begun 6
        soon allocations_are pending 7
        id=$(ann brim ls --json | jq 'map(select(.state == "queued"))[0].id')
        ann brim why "$id" | grep -E 'on n., 2 jobs are running.*yet to grant 7 allocations'
        kill -s $signal "$(cat client)"
        finish
        patience=15 soon queue_is_empty
        have_begun 6
    done
}

@test "with no daemon left, running jobs end and are stored, and nothing idles for a minute" {
    afterwards ann brim stop
    batch=$(ann brim run --on slurm --detach -j 1 -- "$gated" ::: $(seq 5))
    soon have_begun 3
    soon allocations_are pending 2
    ann brim ls | grep -E "^ *$batch +running.*3 running"
    ann brim stop
    open_gate
    patience=55 soon queue_is_empty
    ann brim attach "$batch" | sort | diff - <(seq -f 'out %g' 5)
    each_began_once 5
    patience=10 soon queue_is_empty
}

@test "a refusal comes at once in Slurm's words, and is not asked for twice" {
    run_on_slurm --slurm '-C nothing' -- true ::: $(seq 50)
    [ "$status" -eq 1 ]
    holds '.not_run == 50 and (.halted | test("Invalid feature specification"))' <summary
    [ "$(grep -c 'Invalid feature' "$CLUSTER/slurmctld.log")" -eq 1 ]
    refused 1 'Invalid feature spec' ann brim run --on slurm --detach --slurm '-C nothing' -- true ::: 1
    refused 2 'no node in the partition nowhere' ann brim run --on slurm --partition nowhere -- true ::: 1

    # This srun makes the worker take itself to be on another machine.
    mkdir elsewhere
    # shellcheck disable=SC2016
    printf '#!/bin/bash\nexec %s "${@:1:$#-1}" other-boot\n' "$CLUSTER/bin/srun" >elsewhere/srun
    chmod -R a+rx elsewhere
    run -1 ann sh -c "PATH=$PWD/elsewhere:\$PATH; brim run --on slurm -- touch ::: ran"
    [[ $output == *'start brim in a folder that the nodes share'* ]]
    [ ! -e ran ]

    afterwards scontrol update PartitionName=main MaxTime=UNLIMITED
    scontrol update PartitionName=main MaxTime=10
    run_on_slurm --time 1:00:00 -- true ::: 1
    holds '.halted | test("would never start: Partition")' <summary
    patience=10 soon queue_is_empty
}

@test "brief jobs may print only errors, a job may call srun, and --limit sizes the allocation" {
    for _ in 1 2; do
        run_on_slurm -- 'echo error {} >&2' ::: $(seq 30)
        [ "$status" -eq 0 ]
        [ "$(grep -c . output)" -eq 30 ]
    done
    run_on_slurm --limit 1m -- 'srun echo step {}' ::: 1
    grep -x 'step 1' output
    run -0 ann brim run --on slurm -n -- 'echo error {} >&2' ::: new
    [[ $output == *--time=3[05]* ]]
    run -0 ann brim run --on slurm -n --limit 2h -- 'echo error {} >&2' ::: 1
    [[ $output == *--time=135* ]]
    run -0 ann brim run --on slurm -n --time 2h -- true ::: 1
    [[ $output == *--time=120* ]]
}

@test "jobs that need a GPU get an allocation with some, and one each" {
    # shellcheck disable=SC2016
    start_run --resource gpu=1 -- 'echo $CUDA_VISIBLE_DEVICES $SLURMD_NODENAME >>began; flock -s gate true {}' ::: 1 2 3
    soon have_begun 2
    diff <(sort began) <(printf '0 n3\n1 n3\n')
    open_gate
    finish
    holds '.succeeded == 3 and .most_running == 2' <summary
}

@test "jobs keep within the memory of their allocation, though the node has more" {
    run_on_slurm --max-nodes 1 --mem 150M --slurm '--mem-per-cpu 100' -- sleep ::: 0.3 0.3 0.3
    holds '.succeeded == 3 and .most_running == 1' <summary
    run_on_slurm --max-nodes 1 --mem 1G -j 2 -- sleep ::: 1 1
    holds '.succeeded == 2 and .most_running == 2' <summary
}
