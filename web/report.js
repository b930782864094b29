// The page of an `eval` or a `replay`.

function drawReport() {
    /** @type {Plot[]} */
    const plots = JSON.parse(byId('charts').dataset.charts ?? '');
    drawPlots(byId('charts'), plots.filter(hasData));
}

drawReport();
DARK.addEventListener('change', drawReport);
