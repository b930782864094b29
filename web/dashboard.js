// The page of `brim serve --listen`. It reads the API, and changes nothing.

/** @typedef {[heading: string, className: string, show: (row: Answer) => string]} Column */

const POLL_MS = 2000;
// A hidden tab still shows its title, and browsers wake it about once a minute.
const HIDDEN_POLL_MS = 60000;
// It asks again only after this many times as long as the daemon took.
const THRIFT = 20;
const PATIENCE_MS = 20000;
// Figures are stale when their successors are this late.
const LATE_MS = 5000;
// Slurm's nodes count as out of date after this many seconds.
const STALE_SECONDS = 600;
// Those of Kubernetes do after three intervals and this many seconds.
const KUBE_LATE_SECONDS = 60;

const polling = {
    round: 0,
    timer: 0,
    delay: POLL_MS,
    // By the wall clock, which goes on while a laptop sleeps. 0 before the first answer.
    answeredAt: 0,
    hasFailed: false,
    title: 'brim'
};

/** @param {string} path @returns {Promise<Answer>} */
async function ask(path) {
    const response = await fetch(`v1/${path}`, {
        headers: {Authorization: `Bearer ${encodeURI(sessionStorage.token)}`},
        signal: /** @type {any} */ (AbortSignal).timeout(PATIENCE_MS)
    });
    const answer = await response.json();
    if (!response.ok) throw Object.assign(new Error(answer.error), {status: response.status});
    return answer;
}

/** @param {Column[]} columns @param {Answer[]} rows */
function tableOf(columns, rows) {
    const table = document.createElement('table');
    table.className = 'cards';
    table.createTHead().insertRow().append(...columns.map(
        ([heading, className]) => element('th', heading, className === 'number' ? className : '')));
    const body = table.createTBody();
    for (const row of rows) {
        body.insertRow().append(...columns.map(([heading, className, show]) => {
            const cell = element('td', shortened(show(row)), className);
            cell.dataset.heading = heading;
            return cell;
        }));
    }
    return table;
}

/** @param {Answer} totals */
function seenRisk({steps, overloaded_steps: overloaded}) {
    return steps ?
        [showShare(overloaded / steps), `${showCount(overloaded)} of ${showCount(steps)} steps`] :
        ['–', 'nothing measured yet'];
}

/** @param {Answer} status */
function drawHeadline({running, paused_jobs: stopped, queued, failed, lost, paused}) {
    /** @param {number} count */
    const jobs = (count) => `${showCount(count)} ${count === 1 ? 'job' : 'jobs'}`;
    const work = [
        `${jobs(running - stopped)} running`, stopped && `${showCount(stopped)} paused`,
        `${showCount(queued)} queued`
    ].filter(Boolean).join(', ');
    const failures = failed + lost ? `${jobs(failed + lost)} failed` : '';
    polling.title =
        [failures, running + queued ? work : 'Idle', 'brim'].filter(Boolean).join(' · ');
    fill(
        'headline', running + queued ? work : 'The queue is empty',
        paused ? '; the queue is paused' : '', failures && '; ',
        element('span', failures, 'alarm'));
}

function drawAge() {
    const age = Date.now() - polling.answeredAt;
    const expected = document.hidden ? 2 * HIDDEN_POLL_MS : polling.delay + LATE_MS;
    const isStale = polling.answeredAt > 0 && (polling.hasFailed || age > expected);
    const length = showDuration(Math.round(age / 1000));
    document.body.classList.toggle('stale', isStale);
    document.title = isStale ? `Stale for ${length} · ${polling.title}` : polling.title;
    fill('age', isStale ? `These figures are ${length} old.` : '');
}

/** @param {Answer} status @param {Answer} load */
function drawStatus(status, load) {
    const risk = load.forecast[0]?.risk ?? null;
    drawHeadline(status);
    fill('daemon', `brim ${status.version}, at ${location.host}`);
    fill('trouble', status.trouble ? visible(`No job can start: ${status.trouble}`) : '');
    const tiles = [
        [
            'Cores in use', showCores(load.samples.at(-1)?.busy ?? null),
            `of ${load.cores}; jobs want ${showCores(status.demand)}`
        ],
        ['Risk asked', showShare(status.risk), 'of overload in a step'],
        ['Risk seen', ...seenRisk(status)],
        [
            'Risk now', showShare(risk === null ? null : Math.round(risk * 1e4) / 1e4),
            'in the next step'
        ],
        ['Memory', showSize(status.memory_available), 'available'],
    ];
    fill('tiles', ...tiles.map(([title, value, note]) => {
        const tile = element('div'), figure = element('dd', value);
        figure.append(element('small', note));
        tile.append(element('dt', title), figure);
        return tile;
    }));
}

/** @param {Answer} load */
function drawLoad({time, cores, samples, forecast}) {
    const now = samples.at(-1)?.time ?? time, min = Math.min((samples[0]?.time ?? now) - now, -30);
    /** @param {Answer} at @param {number} x */
    const expected = (at, x) => ({x, y: at.cores, low: at.low, high: at.high});
    /** @type {Answer[][]} */
    const [past, ahead] = [samples, forecast];
    const band = [
        ...past.filter((sample) => sample.cores !== null)
            .map((sample) => expected(sample, sample.time - now)),
        ...ahead.map((step) => expected(step, step.ahead))
    ];
    drawPlots(
        byId('charts'), [{
            title: 'Load',
            caption:
                'The cores in use on this machine, and the demand that was forecast. The band should hold it 9 times in 10.',
            x: {
                title: 'Time from now',
                unit: 'seconds',
                min,
                max: Math.max(ahead.at(-1)?.ahead ?? 0, -min / 20)
            },
            y: {title: 'Cores', unit: 'number'},
            series: [
                {
                    name: 'in use',
                    mark: 'line',
                    points: past.map((sample) => ({x: sample.time - now, y: sample.busy}))
                },
                {name: 'forecast', mark: 'line', points: band},
                {name: 'capacity', mark: 'level', points: [{x: null, y: cores}]},
            ]
        }]);
}

/** @param {Answer} slurm @param {number} now */
function drawSlurm(slurm, now) {
    byId('slurm').hidden = slurm.seen === null;
    if (slurm.seen === null) return;
    const isStale = now - slurm.seen > STALE_SECONDS, [seen, steps] = seenRisk(slurm);
    byId('cluster').className = isStale ? 'alarm' : 'quiet';
    fill(
        'cluster', `Last read ${showMoment(Math.min(slurm.seen, now - 1), now)}. `,
        isStale ? 'Is brim slurm serve running? ' : '',
        slurm.risk === null ? '' : `Overcommit was asked for a risk of ${showShare(slurm.risk)}`,
        slurm.risk === null ? '' :
            slurm.steps     ? `, and has seen ${seen}: ${steps}.` :
                              '.');
    /** @type {Column[]} */
    const columns = [
        ['Node', 'code', (node) => node.name],
        ['State', '', (node) => node.state],
        ['CPUs', 'number', (node) => showNumber(node.cpus)],
        ['Allocated', 'number', (node) => showNumber(node.allocated)],
        ['In use', 'number', (node) => showCores(node.used)],
        ['Jobs', 'number', (node) => showCount(node.jobs)],
        ['Extra jobs', 'number', (node) => showCount(node.extra_jobs)],
        ['Weight', 'number', (node) => showNumber(node.weight)],
    ];
    fill('nodes', tableOf(columns, slurm.nodes), pagerOf('nodes', slurm.total));
}

/** @param {Answer} kube */
function kubeHeadline({mode, offer, allocatable}) {
    const cores = `${showCores(offer)} of ${showCores(allocatable)} cores`;
    return mode === 'publishing' ? `${cores} are offered to batch pods` :
        mode === 'dry-run' ? `This dry run would offer ${cores}` :
        mode === 'standing-by' ? `With the Lease, this instance would offer ${cores}` :
                                 'brim kube serve has stopped';
}

/** @param {Answer} kube @param {Answer} status @param {number} now */
function drawKube(kube, status, now) {
    // Beside a cluster, a queue that has never had a job would only distract.
    const hasJobs =
        ['running', 'queued', 'done', 'failed', 'cancelled', 'lost'].some((state) => status[state]);
    byId('machine').hidden = kube.seen !== null && !hasJobs;
    byId('kube').hidden = kube.seen === null;
    if (kube.seen === null) return;
    const hasStopped = kube.mode === 'stopped';
    const isLate = !hasStopped && now - kube.seen > 3 * kube.interval + KUBE_LATE_SECONDS;
    const headline = isLate ? 'Is brim kube serve running?' : kubeHeadline(kube);
    if (!hasJobs) {
        fill('headline', headline);
        polling.title = `${headline} · brim`;
    }
    const seen = kube.judged ?
        `${showShare(kube.violated / kube.judged)}, in ${showCount(kube.judged)} predictions` :
        'not known yet';
    byId('kube-summary').className = isLate ? 'alarm' : 'quiet';
    fill(
        'kube-summary', `Last read ${showMoment(Math.min(kube.seen, now - 1), now)}. `,
        hasJobs ? `${headline}${isLate ? '' : '.'} ` : '',
        hasStopped ? '' :
                     `The risk asked is ${showShare(kube.risk)}, and the risk seen is ${seen}. `,
        hasStopped ? '' :
                     `Batch pods hold ${showCores(kube.batch_requested)} cores, with ${
                         showCount(kube.waiting_pods)} waiting.`);
    /** @type {Column[]} */
    const columns = [
        ['Node', 'code', (node) => node.name],
        ['Samples', '',
         (node) => node.stale  ? 'stale' :
             node.warming_pods ? 'warming' :
                                 'fresh'],
        ['Cores', 'number', (node) => showCores(node.allocatable)],
        ['Requested', 'number', (node) => showCores(node.requested)],
        ['In use', 'number', (node) => showCores(node.used)],
        ['Peak', 'number', (node) => showCores(node.peak)],
        ['Offer', 'number', (node) => showCores(node.offer)],
        [
            'Published', 'number',
            (node) => node.published === null ? '–' : showCores(node.published)
        ],
        ['Batch pods', 'number', (node) => showCount(node.batch_pods)],
        ['They hold', 'number', (node) => showCores(node.batch_requested)],
        ['They use', 'number', (node) => showCores(node.batch_used)],
    ];
    fill('kube-nodes', kube.total ? tableOf(columns, kube.nodes) : '', pagerOf('kube', kube.total));
}

// A list may have shrunk to less than the page that was open.
/** @param {string} list @param {string} path @returns {Promise<Answer>} */
async function askPage(list, path) {
    const offset = offsetOf(list), page = await ask(`${path}limit=${PAGE_ROWS}&offset=${offset}`);
    if (!offset || offset < page.total) return page;
    choose(list, lastOffset(page.total));
    return askPage(list, path);
}

/** @returns {Promise<Listing>} */
async function askListing() {
    const filter = chosenFilter() === 'all' ? '' : `state=${chosenFilter()}&`;
    const page = await askPage('batches', `batches?${filter}`);
    /** @type {Listing} */
    const listing = {page, jobsOf: new Map(), details: new Map()};
    /** @param {Answer} job */
    const askDetails = async (job) => {
        if (!isOpen(`job${job.id}`)) return;
        const [output, usage] =
            await Promise.all([ask(`jobs/${job.id}/output`), ask(`jobs/${job.id}/usage`)]);
        listing.details.set(job.id, {job, output, usage});
    };
    await Promise.all(page.batches.map(async (/** @type {Answer} */ {id, jobs, first}) => {
        if (jobs === 1) return askDetails(first);
        if (!isOpen(`batch${id}`)) return;
        const members = await askPage(`jobs${id}`, `jobs?batch=${id}&${filter}`);
        listing.jobsOf.set(id, members);
        await Promise.all(members.jobs.map(askDetails));
    }));
    return listing;
}

/** @param {boolean} isShown */
function showBoard(isShown) {
    byId('board').hidden = !isShown;
    byId('door').hidden = isShown;
}

// The browser cannot do this itself, since the page is still short when it has loaded.
function restoreScroll() {
    const [load] =
        /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType('navigation'));
    if (load?.type === 'reload') scrollTo(0, Number(sessionStorage.scroll ?? 0));
}

/** @param {Answer} failure */
function drawFailure({status, message}) {
    polling.hasFailed = true;
    if (status === 401) {
        delete sessionStorage.token;
        Object.assign(polling, {answeredAt: 0, title: 'brim'});
        fill('headline', 'brim');
        fill('trouble', 'That is not the token.');
        showBoard(false);
    } else if (status) {
        fill('trouble', visible(message));
    } else {
        fill(
            'trouble', 'brim does not answer. Start it with ',
            element('code', `brim serve --listen ${location.port || 'PORT'}`),
            '. This page keeps trying.');
    }
}

async function refresh() {
    const round = ++polling.round, began = performance.now();
    clearTimeout(polling.timer);
    if (!sessionStorage.token) return showBoard(false);
    try {
        const [status, load, listing, slurm, kube] = await Promise.all([
            ask('status'), ask('load'), askListing(), askPage('nodes', 'slurm?'),
            askPage('kube', 'kube?')
        ]);
        const answeredAt = Date.now(), isFirst = !polling.answeredAt;
        polling.delay =
            Math.min(Math.max(POLL_MS, THRIFT * (performance.now() - began)), PATIENCE_MS);
        await released;
        if (round !== polling.round) return;
        Object.assign(polling, {answeredAt, hasFailed: false});
        showBoard(true);
        keepingPlace(() => {
            drawStatus(status, load);
            drawKube(kube, status, load.time);
            if (!byId('machine').hidden) drawLoad(load);
            drawFilters(status);
            drawJobs(listing);
            drawSlurm(slurm, load.time);
        });
        if (isFirst) restoreScroll();
    } catch (thrown) {
        if (round !== polling.round) return;
        drawFailure(/** @type {Answer} */ (thrown));
    }
    drawAge();
    if (sessionStorage.token)
        polling.timer = setTimeout(refresh, document.hidden ? HIDDEN_POLL_MS : polling.delay);
}

// It takes a token, or any text with a link that has one.
/** @param {string} text */
function enter(text) {
    const query = text.match(/[?&](token=[^&#\s]*)/)?.[1];
    const token = (query ? new URLSearchParams(query).get('token') : text)?.trim();
    if (token) sessionStorage.token = token;
    refresh();
}

byId('door').onsubmit = (event) => {
    event.preventDefault();
    enter(/** @type {HTMLInputElement} */ (byId('token')).value);
};
document.addEventListener('visibilitychange', () => {
    drawAge();
    refresh();
});
DARK.addEventListener('change', refresh);
addEventListener('hashchange', refresh);
addEventListener('pagehide', () => sessionStorage.scroll = scrollY);
setInterval(drawAge, 1000);
enter(new URLSearchParams(location.search).get('token') ?? '');
// The token should not stay in the address bar, or in the history.
history.replaceState(null, '', location.pathname + location.hash);
