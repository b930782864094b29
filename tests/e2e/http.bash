# shellcheck shell=bash
# A daemon that listens on a free port of loopback.

# serve [OPTION...]: sets url, port, token and pid.
serve() {
    : >serve.log
    in_background brim serve --listen 0 "$@" 2>serve.log
    eventually grep -q listening serve.log
    url=$(grep -o 'http://[^/]*' serve.log)
    # shellcheck disable=SC2034
    port=${url##*:}
    token=$(<"$BRIM_HOME/token")
}

# http PATH [CURL-OPTION...]: with no token. It prints the status, and leaves the body in answer.
http() {
    curl -sS --noproxy '*' --max-time 60 -o answer -w '%{http_code}' "${@:2}" "$url$1"
}

api() {
    http "$1" -H "Authorization: Bearer $token" "${@:2}"
}

# answers FILTER PATH [BODY]: it succeeds, and the jq filter holds for the answer.
answers() {
    if [ "$(api "$2" ${3:+--data-binary "$3"})" != 200 ] || ! holds "$1" <answer; then
        head -c 3000 answer && return 1
    fi
}

# rejects STATUS TEXT PATH [CURL-OPTION...]
rejects() {
    if [ "$(api "${@:3}")" != "$1" ] || ! jq -r .error answer | grep -qF -- "$2"; then
        cat answer && return 1
    fi
}
