// Draws what src/io/report/chart.h describes, with Chart.js.

/** @typedef {'number' | 'share' | 'seconds' | 'names'} Unit */
/** @typedef {'line' | 'points' | 'cloud' | 'bars' | 'level' | 'diagonal'} Mark */
/** @typedef {{title: string, unit: Unit, log?: boolean, min?: number, max?: number}} Axis */
/** @typedef {{x: Known, y: Known, label?: string, low?: Known, high?: Known}} Point */
/** @typedef {{name: string, mark: Mark, points: Point[]}} Series */
/** @typedef {{title: string, caption: string, x: Axis, y: Axis, series: Series[]}} Plot */
// The ends of an axis. On a logarithmic one, zeros lie at min.
/** @typedef {{min: number, max: number, ticks: number[], hasZero: boolean}} Span */

const DAY = 86400;
const TIME_STEPS = [0.1, 0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 43200];
const TIME_MARKS = [0.01, 0.1, 1, 10, 60, 600, 3600, 21600, DAY, 7 * DAY, 100 * DAY, 1e5 * DAY];
const DECADES = Array.from({length: 21}, (_, i) => Number(`1e${i - 10}`));
const SHAPES = ['circle', 'rect', 'triangle', 'rectRot'];
const FORMATS = {
    number: showNumber,
    share: showShare,
    seconds: showDuration,
    names: showNumber
};
const DARK = matchMedia('(prefers-color-scheme: dark)');

/** @param {string} name */
function themeValue(name) {
    return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** @param {Series} series */
function isGuide(series) {
    return series.mark === 'level' || series.mark === 'diagonal';
}

/** @param {Plot} plot */
function hasData(plot) {
    return plot.series.some(
        (series) => !isGuide(series) &&
            series.points.some((point) => point.x !== null && point.y !== null));
}

/** @param {number} least @param {boolean} isTime */
function roundStep(least, isTime) {
    const unit = isTime ? DAY : 1, decade = unit * 10 ** Math.floor(Math.log10(least / unit));
    return [...(isTime ? TIME_STEPS : []), decade, 2 * decade, 5 * decade].find(
               (step) => step >= least) ??
        10 * decade;
}

/** @param {Axis} axis @param {number[]} values @returns {Span} */
function spanOf(axis, values) {
    const isTime = axis.unit === 'seconds';
    if (!axis.log) {
        const min = axis.min ?? Math.min(0, ...values),
              top = axis.max ?? (1.04 * Math.max(0, ...values) || 1);
        const max = axis.unit === 'share' && top <= 1.04 ? Math.min(top, 1) : top;
        const step = roundStep((max - min) / 7, isTime), first = Math.ceil(min / step);
        const ticks = Array.from(
            {length: Math.floor(max / step + 1e-9) - first + 1}, (_, i) => (first + i) * step);
        return {min, max, ticks, hasZero: false};
    }
    const marks = isTime ? TIME_MARKS : DECADES, positive = values.filter((value) => value > 0);
    const hasZero = positive.length < values.length;
    if (!positive.length) positive.push(0.01);
    const first =
        Math.max(0, marks.findIndex((mark) => mark > Math.min(...positive)) - (hasZero ? 2 : 1));
    const max = Math.max(2 * Math.max(...positive), marks[first + 1]);
    const min = marks[first];
    return {min, max, ticks: marks.filter((mark) => mark >= min && mark <= max), hasZero};
}

/** @param {Plot} plot @returns {[Span, Span]} */
function spansOf(plot) {
    const points = plot.series.flatMap((series) => series.points);
    /** @param {(Known | undefined)[]} values */
    const known = (values) =>
        /** @type {number[]} */ (values.filter((value) => typeof value === 'number'));
    const xs = known(points.map((point) => point.x)),
          ys = known(points.flatMap((point) => [point.y, point.high]));
    const isSquare = plot.series.some((series) => series.mark === 'diagonal');
    return [
        spanOf(plot.x, isSquare ? xs.concat(ys) : xs), spanOf(plot.y, isSquare ? xs.concat(ys) : ys)
    ];
}

/** @param {Axis} axis @param {Span} span */
function scaleOf(axis, span) {
    return {
        type: axis.log ? 'logarithmic' : 'linear',
        min: span.min,
        max: span.max,
        title: {display: true, text: axis.title},
        afterBuildTicks: (/** @type {{ticks: object[]}} */ scale) => scale.ticks =
            span.ticks.map((value) => ({value})),
        ticks: {
            maxRotation: 0,
            autoSkipPadding: 8,
            callback: (/** @type {number} */ value) =>
                span.hasZero && value === span.min ? '0' : FORMATS[axis.unit](value + 0),
        },
    };
}

/** @param {Series} series @param {Span} x @param {Span} y */
function guideOf(series, x, y) {
    const at = series.points[0] ?? {x: null, y: null};
    if (series.mark === 'level' && at.x === null && at.y === null) return [];
    const data = [{x: at.x ?? x.min, y: at.y ?? y.min}, {x: at.x ?? x.max, y: at.y ?? y.max}];
    const isUpright = at.x !== null;
    return [{
        label: series.name,
        data,
        showLine: true,
        borderColor: themeValue('quiet'),
        borderWidth: 1.5,
        borderDash: isUpright ? [2, 3] : [6, 4],
        pointRadius: 0,
        pointHitRadius: 0,
        pointStyle: 'line'
    }];
}

// Those with no label stay out of the legend.
/** @param {Series} series @param {number} place @param {Span} x @param {Span} y @returns {{}[]} */
function datasetsOf(series, place, x, y) {
    if (isGuide(series)) return guideOf(series, x, y);
    if (!series.points.length) return [];
    const colours = themeValue('series').split(' '), colour = colours[place % colours.length];
    /** @param {(point: Point) => Known} pick */
    const dataOf = (pick) => series.points.map((point) => {
        const value = pick(point);
        return {
            x: Math.max(point.x ?? 0, x.min),
            y: value === null ? NaN : Math.max(value, y.min),
            point
        };
    });
    const own = {
        label: series.name,
        data: dataOf((point) => point.y),
        borderColor: colour,
        backgroundColor: colour,
        clip: false
    };
    if (series.mark === 'cloud')
        return [{...own, backgroundColor: `${colour}70`, borderWidth: 0, pointRadius: 2.2}];
    if (series.mark === 'points')
        return [{
            ...own,
            showLine: true,
            borderWidth: 1.5,
            pointRadius: 5,
            pointStyle: SHAPES[place % SHAPES.length]
        }];
    const line = {
        ...own,
        showLine: true,
        borderWidth: 1.5,
        pointRadius: series.points.length > 1 ? 0 : 3,
        pointHitRadius: 6
    };
    if (!series.points.some((point) => point.high)) return [line];
    const edge = {
        showLine: true,
        borderWidth: 0,
        pointRadius: 0,
        pointHitRadius: 0,
        backgroundColor: `${colour}38`
    };
    return [
        line, {...edge, data: dataOf((point) => point.low ?? point.y)},
        {...edge, data: dataOf((point) => point.high ?? point.y), fill: '-1'}
    ];
}

/** @param {Plot} plot @param {Span} span */
function barsOf(plot, span) {
    const points = plot.series[0].points, show = FORMATS[plot.y.unit];
    const backgroundColor = points.map(
        (point) => /^brim\b/.test(point.label ?? '') ? themeValue('series').split(' ')[0] :
                                                       `${themeValue('quiet')}90`);
    return {
        type: 'bar',
        data: {
            labels: points.map((point) => `${point.label}: ${show(point.y)}`),
            datasets: [{data: points.map((point) => point.y), backgroundColor, maxBarThickness: 32}]
        },
        options: {
            indexAxis: 'y',
            scales:
                {x: scaleOf(plot.y, span), y: {grid: {display: false}, ticks: {autoSkip: false}}},
            plugins: {legend: {display: false}, tooltip: {enabled: false}},
        },
    };
}

// Each name has the colour of its place.
/** @param {Plot} plot @param {string[]} names */
function configOf(plot, names) {
    const [x, y] = spansOf(plot);
    if (plot.x.unit === 'names') return barsOf(plot, y);
    /** @param {{dataset: {label?: string}, raw: {point?: Point}}} item */
    const label = ({dataset, raw: {point}}) => point &&
        `${dataset.label} ${point.label ?? ''}: ${FORMATS[plot.x.unit](point.x)}, ${
                                                   FORMATS[plot.y.unit](point.y)}`;
    const isNamed = (/** @type {{text?: string}} */ item) => item.text;
    return {
        type: 'scatter',
        data: {
            datasets: plot.series.flatMap(
                (series) => datasetsOf(series, names.indexOf(series.name), x, y))
        },
        options: {
            layout: {padding: {right: 8}},
            scales: {x: scaleOf(plot.x, x), y: scaleOf(plot.y, y)},
            plugins: {
                legend: {
                    align: 'start',
                    onClick: null,
                    labels: {usePointStyle: true, boxHeight: 7, filter: isNamed}
                },
                tooltip: {
                    filter: (/** @type {{dataset: {label?: string}}} */ item) => item.dataset.label,
                    callbacks: {label}
                },
            },
        },
    };
}

/** @param {Plot} plot */
function figureOf(plot) {
    const figure = element('figure'), caption = element('figcaption', plot.caption),
          frame = element('div', '', 'plot'), canvas = element('canvas');
    caption.prepend(element('strong', plot.title));
    canvas.setAttribute('role', 'img');
    canvas.setAttribute('aria-label', `${plot.title}. ${plot.caption}`);
    frame.append(canvas);
    figure.append(caption, frame);
    return figure;
}

// Draws them anew, in the colours of the moment.
/** @param {HTMLElement} section @param {Plot[]} plots */
function drawPlots(section, plots) {
    Object.assign(Chart.defaults, {
        animation: false,
        maintainAspectRatio: false,
        color: themeValue('quiet'),
        borderColor: themeValue('rule')
    });
    Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
    section.querySelectorAll('canvas').forEach((canvas) => Chart.getChart(canvas)?.destroy());
    if (section.querySelectorAll('canvas').length !== plots.length)
        section.replaceChildren(...plots.map(figureOf));
    const all =
        plots.flatMap((plot) => plot.series)
            .filter((series) => !isGuide(series) && series.mark !== 'bars' && series.points.length);
    const names = [...new Set(all.map((series) => series.name))];
    section.querySelectorAll('canvas').forEach((canvas, place) => {
        new Chart(canvas, configOf(plots[place], names));
    });
}
