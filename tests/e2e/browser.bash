# shellcheck shell=bash
# One headless Chromium for a file of tests, driven over WebDriver. With $SHOTS set to a folder,
# each look at a page leaves a screenshot there.

# driver PATH [BODY]: prints the value of the answer.
driver() {
    curl -sS --fail-with-body --noproxy '*' --max-time 60 ${2:+--data-binary "$2"} "$BROWSER_URL$1" |
        jq -ec 'if .value | type == "object" and has("error") then error(.value.message) else [.value] end' |
        jq -enc 'input | .[0] // "nothing"'
}

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    HOME=$PWD chromedriver --port=0 >driver.log 2>&1 3>&- &
    export DRIVER_PID=$! BROWSER_URL
    for _ in {1..300}; do if grep -q successfully driver.log; then break; else sleep 0.1; fi; done
    BROWSER_URL=http://127.0.0.1:$(sed -n 's/.*successfully on port \([0-9]*\).*/\1/p' driver.log)/session
    # No name resolves, so not even the browser's own services reach the network. Its sandbox needs
    # rights that containers lack, and it sees only brim's pages.
    BROWSER_URL+=/$(driver '' '{"capabilities": {"alwaysMatch": {
        "goog:loggingPrefs": {"performance": "ALL", "browser": "ALL"},
        "goog:chromeOptions": {"args": ["--headless", "--no-sandbox", "--disable-gpu",
            "--disable-dev-shm-usage", "--disable-component-update", "--no-proxy-server",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]}}}}' | jq -r .sessionId)
}

teardown_file() {
    curl -sS --noproxy '*' -X DELETE "$BROWSER_URL" >/dev/null
    kill "$DRIVER_PID"
}

devtools() {
    driver /goog/cdp/execute "{\"cmd\": \"$1\", \"params\": $2}"
}

browser_log() {
    driver /se/log "{\"type\": \"$1\"}"
}

visit() {
    driver /url '{"url": "about:blank"}' >/dev/null
    browser_log performance >/dev/null
    browser_log browser >/dev/null
    driver /url "{\"url\": \"$1\"}" >/dev/null
}

# Prints the value of a JavaScript expression, in which $ and $$ find elements.
page() {
    # shellcheck disable=SC2016
    driver /execute/sync "$(jq -n --arg code "$1" '{args: [], script: (
        "const $ = (s) => document.querySelector(s), $$ = (s) => [...document.querySelectorAll(s)];"
        + "return [" + $code + "]")}')" | jq -c '.[0]'
}

page_has() {
    [ "$(page "Boolean($1)")" = true ] || { page 'document.body.innerText.slice(0, 2000)' && return 1; }
}

page_shows() {
    page_has "document.body.innerText.includes($(jq -n --arg text "$1" '$text'))"
}

element_path() {
    driver /element "$(jq -n --arg css "$1" '{using: "css selector", value: $css}')" |
        jq -r '"/element/" + .[]'
}

click() {
    driver "$(element_path "$1")/click" '{}' >/dev/null
}

# mouse Pressed|Released X Y
mouse() {
    devtools Input.dispatchMouseEvent \
        "{\"type\": \"mouse$1\", \"x\": $2, \"y\": $3, \"button\": \"left\", \"clickCount\": 1}" >/dev/null
}

# Returns when the dashboard has asked again, and drawn the answers.
refreshed() {
    driver /execute/sync '{"args": [], "script": "return refresh()"}' >/dev/null
}

type_into() {
    driver "$(element_path "$1")/clear" '{}' >/dev/null
    driver "$(element_path "$1")/value" "{\"text\": \"$2\"}" >/dev/null
}

# look NAME WIDTH light|dark: the page follows the scheme, fits the width, and its charts are drawn.
look() {
    devtools Emulation.setEmulatedMedia \
        "{\"features\": [{\"name\": \"prefers-color-scheme\", \"value\": \"$3\"}]}" >/dev/null
    devtools Emulation.setDeviceMetricsOverride \
        "{\"width\": $2, \"height\": 800, \"deviceScaleFactor\": 1, \"mobile\": false}" >/dev/null
    eventually page_has "innerWidth == $2 && document.documentElement.scrollWidth <= innerWidth &&
        \$\$('.live :is(td, th, pre, button)').every((part) => part.scrollWidth <= part.clientWidth + 1) &&
        (getComputedStyle(document.body).backgroundColor == 'rgb(255, 255, 255)') == ('$3' == 'light') &&
        \$\$('canvas').every((canvas) => canvas.width > 250 &&
            canvas.width == Math.floor(canvas.parentNode.getBoundingClientRect().width) &&
            Chart.defaults.color == themeValue('quiet') &&
            canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data.some(Boolean))"
    [ -z "${SHOTS:-}" ] || devtools Page.captureScreenshot "{\"captureBeyondViewport\": true, \"clip\":
        {\"x\": 0, \"y\": 0, \"scale\": 1, \"width\": $2, \"height\": $(page document.body.scrollHeight)}}" |
        jq -r .data | base64 -d >"$SHOTS/$1-$2-$3.png"
}

look_all_ways() {
    look "$1" 360 light
    look "$1" 360 dark
    look "$1" 1280 dark
    look "$1" 1280 light
}

# Since the visit, the page has asked for nothing that does not begin so, and logged no error.
kept_to() {
    browser_log performance | jq -r '.[].message | fromjson.message |
        select(.method == "Network.requestWillBeSent").params.request.url' >requests
    grep -qF "$1" requests
    awk -v own="$1" 'index($0, own) != 1 && !/^data:/ { print; bad = 1 } END { exit bad }' requests
    browser_log browser | tee /dev/stderr | holds 'all(.level != "SEVERE")'
}
