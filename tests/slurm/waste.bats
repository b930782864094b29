#!/usr/bin/env bats
load ../e2e/helpers
load helpers

# wastes USER FILTER: it holds for the rows of this test's jobs that the user sees.
wastes() {
    as_user "$1" brim waste --json --by name "${@:3}" | holds "[.groups[] | select(.name == \"idler\")] | $2"
}

@test "waste reads a user's own jobs from sacct, and everyone's when asked" {
    owner=bob submit idler 'sleep 2' --cpus-per-task=2 --mem=1024 --time=60 --comment=$'a|b\nc'
    soon wastes bob '.[0] | .jobs == 1 and (.core_hours / .gb_hours | round) == 2 and .limit_hours == 2'
    submit busy 'sleep 1'
    soon wastes ann 'length == 0'
    wastes ann 'length == 1' --all-users
}
