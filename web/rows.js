// The table of batches and jobs. A batch of one job is shown as that job.

// The page of batches, with the jobs of each open batch and the details of each open job, by id.
/** @typedef {{page: Answer, jobsOf: Map<number, Answer>, details: Map<number, Details>}} Listing */

const MOST_CHARACTERS = 100;
const JOB_COLUMNS = [
    ['Job', 'id'], ['State', 'state'], ['Command', 'code'], ['Cores', 'number cores'],
    ['Start', 'number'], ['End', 'number end'], ['Why', 'words']
];

/** @param {string} text */
function shortened(text) {
    return text.length > MOST_CHARACTERS ? `${text.slice(0, MOST_CHARACTERS)}…` : text;
}

/** @param {string} text @param {string} note */
function withNote(text, note) {
    return [visible(shortened(text)), ...(note ? [element('small', shortened(note))] : [])];
}

// The end of a job or a batch, with its 5% to 95% range.
/** @param {Answer} row @param {number} now */
function endOf(row, now) {
    const [low, high] = [row.predicted_end_low, row.predicted_end_high].map(
        (moment) => moment && showDuration(Math.round(Math.max(moment - now, 0))));
    return withNote(
        showMoment(row.ended ?? row.predicted_end, now) || 'unknown',
        low && high && low !== high ? `${low} to ${high}` : '');
}

/** @param {Answer} job */
function reasonOf(job) {
    return /^(nothing holds it|it succeeded$)/.test(job.why) ? '' : job.why;
}

/** @param {string} id @param {string} label @param {(Node | string)[][]} cells */
function rowOf(id, label, cells) {
    const row = Object.assign(element('tr', '', 'opens'), {id});
    const toggle = () => choose(id, isOpen(id) ? '' : 'open');
    const opener = button(`open-${id}`, label, toggle);
    opener.setAttribute('aria-expanded', String(isOpen(id)));
    row.onclick = () => {
        // The end of a drag that selects text is a click too.
        if (isSelected(row)) return;
        toggle();
        refresh();
    };
    row.append(...[[opener], ...cells].map((content, place) => {
        const [heading, className] = JOB_COLUMNS[place], cell = element('td', '', className);
        cell.dataset.heading = heading;
        cell.append(...content.filter(Boolean));
        return cell;
    }));
    return row;
}

/** @param {string} id @param {(Node | string)[]} content */
function wideRow(id, content) {
    const row = Object.assign(element('tr', '', 'wide'), {id});
    const cell = Object.assign(element('td'), {colSpan: JOB_COLUMNS.length});
    cell.append(...content);
    row.append(cell);
    return row;
}

/** @param {Answer} job @param {Listing} listing @param {string} number its place in a batch */
function rowsOfJob(job, {page: {time}, details}, number = '') {
    const cores = job.cores !== null ? showCores(job.cores) :
        job.predicted_cores !== null ? `~${showCores(job.predicted_cores)}` :
                                       '';
    const row = rowOf(`job${job.id}`, String(job.id), [
        [job.state],
        [
            number && element('span', `${number} `, 'quiet'),
            ...withNote(job.command, number ? '' : job.name ?? '')
        ],
        [cores], [showMoment(job.started ?? job.predicted_start, time)], endOf(job, time),
        [visible(reasonOf(job))]
    ]);
    row.classList.toggle('failed', hasFailed(job));
    const own = details.get(job.id);
    return own ? [row, wideRow(`details${job.id}`, detailsOf(own, time))] : [row];
}

/** @param {Answer} batch @returns {[string, number][]} */
function countsOf({done, failed, lost, cancelled, running, paused_jobs: paused, queued}) {
    const counts = {done, failed, lost, cancelled, running: running - paused, paused, queued};
    return Object.entries(counts).filter(([, count]) => count > 0);
}

/** @param {Answer} batch */
function progressOf(batch) {
    const bar = element('div', '', 'bar');
    const drawing = document.createElementNS('http://www.w3.org/2000/svg', 'svg');
    const counts = countsOf(batch);
    let before = 0;
    const parts = counts.map(([state, count]) => {
        const part = document.createElementNS(drawing.namespaceURI, 'rect');
        // One failure among thousands still shows.
        const share = 100 * count / batch.jobs, width = Math.max(share, 1);
        const attributes = {
            class: state,
            x: `${Math.min(before, 100 - width)}%`,
            width: `${width}%`
        };
        for (const [name, value] of Object.entries({...attributes, height: '100%'}))
            part.setAttribute(name, value);
        before += share;
        return part;
    });
    drawing.append(...parts.sort(
        (a, b) => Number(a.matches('.failed, .lost')) - Number(b.matches('.failed, .lost'))));
    drawing.setAttribute('aria-hidden', 'true');
    const words = element('small');
    words.append(...counts.flatMap(
        ([state, count], place) =>
            [place ? ', ' : '',
             element('span', `${showCount(count)} ${state}`, hasFailed({state}) ? 'alarm' : '')]));
    bar.append(drawing, words);
    return bar;
}

/** @param {Answer} batch */
function stateOfBatch({running, paused_jobs: paused, queued, failed, lost, cancelled}) {
    const states = {running: running - paused, paused, queued, failed: failed + lost, cancelled};
    return Object.entries(states).find(([, count]) => count > 0)?.[0] ?? 'done';
}

/** @param {Answer} batch @param {Listing} listing */
function rowsOfBatch(batch, listing) {
    const {first} = batch, {time} = listing.page, jobs = listing.jobsOf.get(batch.id);
    if (batch.jobs === 1) return rowsOfJob(first, listing);
    const state = stateOfBatch(batch), isOver = !batch.running && !batch.queued;
    // Commands and other jobs' reasons know a submitted batch by this id.
    const label = first.in_array ? `b${batch.id}` : `${showCount(batch.jobs)} jobs`;
    const row = rowOf(`batch${batch.id}`, label, [
        [state], [...withNote(`${first.command}, and more`, first.name ?? ''), progressOf(batch)],
        [batch.cores ? showCores(batch.cores) : ''],
        [batch.queued < batch.jobs ? showMoment(first.submitted, time) :
                                     showMoment(first.predicted_start, time)],
        isOver && batch.ended === null ? [] : endOf(batch, time),
        [reasonOf(first) && visible(`#${first.number}: ${reasonOf(first)}`)]
    ]);
    row.classList.toggle('failed', state === 'failed');
    if (!jobs) return [row];
    const members =
        jobs.jobs.flatMap((/** @type {Answer} */ job) => rowsOfJob(job, listing, `#${job.number}`));
    const pager = pagerOf(`jobs${batch.id}`, jobs.total);
    if (pager) members.push(wideRow(`pager${batch.id}`, [pager]));
    for (const member of members) member.classList.add('member');
    return [row, ...members];
}

/** @param {Listing} listing */
function drawJobs(listing) {
    const {batches, total} = listing.page, table = document.createElement('table');
    table.className = 'cards';
    table.createTHead().insertRow().append(...JOB_COLUMNS.map(
        ([heading, className]) => element('th', heading, className.replace('code', ''))));
    table.createTBody().append(
        ...batches.flatMap((/** @type {Answer} */ batch) => rowsOfBatch(batch, listing)));
    let above = '';
    for (const cell of table.querySelectorAll('td.words')) {
        const reason = cell.textContent ?? '';
        if (reason && reason === above && !cell.closest('.failed')) cell.textContent = 'as above';
        above = reason.replace(/^#\d+: /, '');
    }
    const none =
        chosenFilter() === 'all' ? 'No job yet. Add some with brim submit or brim run.' : 'None.';
    // Chart.js would keep the charts of rows that go.
    for (const canvas of byId('jobs').querySelectorAll('canvas')) Chart.getChart(canvas)?.destroy();
    fill('jobs', total ? table : element('p', none, 'quiet'), pagerOf('batches', total));
    for (const [id, details] of listing.details) drawPlots(byId(`charts${id}`), plotsOf(details));
}
