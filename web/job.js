// What a job's row shows when it is open.

/** @typedef {{job: Answer, output: Answer, usage: Answer}} Details */

/** @param {Answer} job */
function hasFailed(job) {
    return job.state === 'failed' || job.state === 'lost';
}

/** @param {string} text */
function linesOf(text) {
    const lines = element('pre');
    lines.textContent =
        text.split('\n').map((line) => line.split('\t').map(visible).join('\t')).join('\n');
    return lines;
}

// As a terminal would leave it: with no colours, and only the last of what shared a line.
/** @param {Answer} tail */
function terminalText({text, skipped}) {
    const whole = skipped ? text.replace(/^[^\n]*\n(?=.)/, '') : text;
    return whole.replace(/\x1b\[[0-9;]*[mK]/g, '')
        .split('\n')
        .map((/** @type {string} */ line) => line.split('\r').filter(Boolean).at(-1) ?? '')
        .join('\n')
        .trimEnd();
}

/** @param {Answer} job @param {Answer} streams */
function outputOf(job, {output, errors}) {
    const parts = [['Output', output], ['Errors', errors]].filter(([, tail]) => tail?.text);
    if (parts.length)
        return parts.flatMap(([title, tail]) => {
            const box = element('div', '', 'tail');
            const note = tail.skipped ? `: the end. brim log ${job.id} has all that is kept` : '';
            box.append(linesOf(terminalText(tail)));
            return [element('h3', title + note), box];
        });
    const none = job.started === null ? '' :
        job.ended === null            ? 'It has written nothing yet.' :
        !job.output_bytes             ? 'It wrote nothing.' :
        job.run === null              ? 'Its output is no longer kept.' :
                                        'brim run has printed its output, which is no longer kept.';
    return none ? [element('p', none, 'quiet')] : [];
}

/** @param {Answer} job @param {number} now */
function factsOf(job, now) {
    // Sweden's way to write a date is that of ISO 8601.
    /** @param {Known} moment */
    const when = (moment) => moment !== null &&
        `${new Date(moment * 1000).toLocaleString('sv')} (${showMoment(moment, now)})`;
    /** @param {Known} value @param {(value: Known) => string} show */
    const known = (value, show) => value !== null && show(value);
    const asked = [
        known(job.cpus, (cpus) => `--cpus ${cpus}`),
        known(job.memory, (size) => `--mem ${showSize(size)}`),
        known(job.limit, (limit) => `--limit ${showDuration(limit)}`), ...job.resources,
        job.priority && `--priority ${job.priority}`, job.background && '--background'
    ];
    const facts = [
        [job.ended === null ? 'Status' : 'Outcome', job.why], ['Node', job.node],
        ['Folder', job.directory], ['Submitted', when(job.submitted)],
        ['Started', when(job.started)], ['Ended', when(job.ended)],
        ['Expected end', when(job.predicted_end)], ['Ran for', known(job.seconds, showDuration)],
        ['Tries', job.tries > 1 && `${job.tries}`], ['CPU time', known(job.cpu_time, showDuration)],
        ['Peak memory', known(job.peak_memory, showSize)],
        ['Asked for', asked.filter(Boolean).join(', ')]
    ];
    const list = element('dl');
    for (const [name, value] of facts.filter(([, value]) => value))
        list.append(
            element('dt', name),
            element('dd', value, name === 'Outcome' && hasFailed(job) ? 'alarm' : ''));
    return list;
}

/** @param {Details} details @returns {Plot[]} */
function plotsOf({usage: {cores, memory}}) {
    /** @param {string} name @param {Answer[]} intervals @param {number} unit @returns {Series[]} */
    const seriesOf = (name, intervals, unit) => [{
        name,
        mark: 'line',
        points:
            intervals.flatMap(({from, to, mean}) => [from, to].map((x) => ({x, y: mean / unit})))
    }];
    /** @type {Plot[]} */
    const plots = [
        {
            title: 'CPU',
            caption: 'The cores that it wanted. Pauses and waits for a core are left out.',
            x: {title: 'Time at work', unit: 'seconds'},
            y: {title: 'Cores', unit: 'number'},
            series: seriesOf('wanted', cores, 1)
        },
        {
            title: 'Memory',
            caption: 'Means over intervals, so a short peak may not show.',
            x: {title: 'Time since its start', unit: 'seconds'},
            y: {title: 'MiB', unit: 'number'},
            series: seriesOf('held', memory, 2 ** 20)
        }
    ];
    return plots.filter(hasData);
}

/** @param {Details} details @param {number} now */
function detailsOf({job, output, usage}, now) {
    const charts = Object.assign(element('div', '', 'charts'), {id: `charts${job.id}`});
    const lacksMemory = job.ended !== null && usage.cores.length && !usage.memory.length;
    const note = 'Memory is drawn for jobs that ran for some seconds while this page was served.';
    return [
        linesOf(job.command), factsOf(job, now), ...outputOf(job, output), charts,
        lacksMemory ? element('p', note, 'quiet') : ''
    ];
}
