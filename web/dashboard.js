// The page of `brim serve --listen`. It reads the API, and changes nothing.

/** @typedef {Record<string, any>} Answer */
/** @typedef {[heading: string, className: string, show: (row: Answer) => string]} Column */

const PAGE_ROWS = 25;
const MOST_CHARACTERS = 300;
const POLL_MS = 2000;
// It asks again only after this many times as long as the daemon took.
const THRIFT = 20;
const PATIENCE_MS = 20000;
// Slurm's nodes count as out of date after this many seconds.
const STALE_SECONDS = 600;
const STAGES = ['all', 'running', 'queued', 'ended'];

const view = {
    stage: 'all',
    offsets: {jobs: 0, nodes: 0},
    round: 0,
    timer: 0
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

// Leaves alone what has not changed, so that selections and the focus last.
/** @param {string} id @param {(Node | string)[]} children */
function fill(id, ...children) {
    const parent = byId(id), draft = element('div');
    draft.append(...children);
    if (draft.innerHTML === parent.innerHTML) return;
    const focus = parent.contains(document.activeElement) && document.activeElement?.id;
    parent.replaceChildren(...draft.childNodes);
    if (focus) document.getElementById(focus)?.focus();
}

/** @param {string} id @param {string} text @param {() => void} change */
function button(id, text, change) {
    const onclick = () => {
        change();
        refresh();
    };
    return Object.assign(element('button', text), {id, onclick});
}

/** @param {Column[]} columns @param {Answer[]} rows */
function tableOf(columns, rows) {
    const table = document.createElement('table'), sheet = element('div', '', 'sheet');
    const shown = columns.filter(([, , show]) => rows.some(show));
    table.className = 'cards';
    table.createTHead().insertRow().append(...shown.map(
        ([heading, className]) => element('th', heading, className === 'number' ? className : '')));
    const body = table.createTBody();
    for (const row of rows) {
        body.insertRow().append(...shown.map(([heading, className, show]) => {
            const text = show(row), isLong = text.length > MOST_CHARACTERS;
            const cell =
                element('td', isLong ? `${text.slice(0, MOST_CHARACTERS)}…` : text, className);
            cell.dataset.heading = heading;
            return cell;
        }));
    }
    sheet.append(table);
    return sheet;
}

/** @param {'jobs' | 'nodes'} list @param {number} total */
function pagerOf(list, total) {
    const pager = element('nav'), first = view.offsets[list];
    const lastPage = Math.floor((total - 1) / PAGE_ROWS) * PAGE_ROWS;
    const targets =
        {First: 0, Previous: first - PAGE_ROWS, Next: first + PAGE_ROWS, Last: lastPage};
    for (const [name, offset] of Object.entries(targets)) {
        const disabled = offset === first || offset < 0 || offset > lastPage;
        pager.append(Object.assign(
            button(`${list}-${name}`, name, () => view.offsets[list] = offset), {disabled}));
    }
    const last = Math.min(first + PAGE_ROWS, total);
    pager.append(element(
        'span', `${showCount(first + 1)} to ${showCount(last)} of ${showCount(total)}`, 'quiet'));
    return total > PAGE_ROWS ? pager : '';
}

/** @param {number} count */
function showCount(count) {
    return count.toLocaleString('en');
}

/** @param {Known} moment @param {number} now */
function showMoment(moment, now) {
    if (moment === null) return '';
    const length = showDuration(Math.round(Math.abs(moment - now)));
    return Math.abs(moment - now) < 0.5 ? 'now' : moment < now ? `${length} ago` : `in ${length}`;
}

/** @param {Answer} job @param {number} now */
function showRange(job, now) {
    const [low, high] = [job.predicted_end_low, job.predicted_end_high].map(
        (moment) => moment && showDuration(Math.round(Math.max(moment - now, 0))));
    return low && high && low !== high ? `${low} to ${high}` : '';
}

/** @param {Answer} page */
function drawJobs({jobs, total, time}) {
    /** @param {Known} value @param {(value: Known) => string} show @param {Known} [expected] */
    const measured = (value, show, expected = null) => value !== null ? show(value) :
        expected !== null                                             ? `~${show(expected)}` :
                                                                        '';
    /** @param {Answer} job */
    const why = (job) => /^(nothing holds it|it succeeded$)/.test(job.why) ? '' :
        job.why === jobs[jobs.indexOf(job) - 1]?.why                       ? 'as above' :
                                                                             job.why;
    /** @type {Column[]} */
    const columns = [
        ['Job', 'number', (job) => String(job.id)],
        ['State', '', (job) => job.state],
        ['Command', 'code', (job) => job.name ? `${job.name}: ${job.command}` : job.command],
        ['Cores', 'number', (job) => measured(job.cores, showCores, job.predicted_cores)],
        ['Start', 'number', (job) => showMoment(job.started ?? job.predicted_start, time)],
        ['End', 'number', (job) => showMoment(job.ended ?? job.predicted_end, time) || 'unknown'],
        ['End, 5% to 95%', 'number', (job) => showRange(job, time)],
        ['Why', 'words', why],
    ];
    const none =
        view.stage === 'all' ? 'No job yet. Add some with brim submit or brim run.' : 'None.';
    fill(
        'jobs', total ? tableOf(columns, jobs) : element('p', none, 'quiet'),
        pagerOf('jobs', total));
}

/** @param {Answer} status */
function drawStages({running, queued, done, failed, cancelled, lost}) {
    const ended = done + failed + cancelled + lost;
    const counts = [running + queued + ended, running, queued, ended];
    fill('stages', ...STAGES.map((stage, place) => {
        const choice = button(`stage-${stage}`, `${stage} ${showCount(counts[place])}`, () => {
            view.stage = stage;
            view.offsets.jobs = 0;
        });
        choice.setAttribute('aria-pressed', String(stage === view.stage));
        return choice;
    }));
}

/** @param {Answer} totals */
function seenRisk({steps, overloaded_steps: overloaded}) {
    return steps ?
        [showShare(overloaded / steps), `${showCount(overloaded)} of ${showCount(steps)} steps`] :
        ['–', 'nothing measured yet'];
}

/** @param {Answer} status @param {Answer} load */
function drawStatus(status, load) {
    const {running, queued} = status, risk = load.forecast[0]?.risk ?? null;
    const jobs = `${showCount(running)} ${running === 1 ? 'job' : 'jobs'} running, ${
        showCount(queued)} queued`;
    document.title = `${running + queued ? jobs : 'Idle'} · brim`;
    fill(
        'headline',
        (running + queued ? jobs : 'The queue is empty') + (status.paused ? '; paused' : ''));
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

// A list may have shrunk to less than the page that was open.
/** @param {'jobs' | 'nodes'} list @param {string} path @returns {Promise<Answer>} */
async function askPage(list, path) {
    const page = await ask(`${path}limit=${PAGE_ROWS}&offset=${view.offsets[list]}`);
    if (page[list].length || !view.offsets[list]) return page;
    view.offsets[list] = Math.max(0, Math.floor((page.total - 1) / PAGE_ROWS) * PAGE_ROWS);
    return ask(`${path}limit=${PAGE_ROWS}&offset=${view.offsets[list]}`);
}

/** @param {boolean} isOpen */
function showBoard(isOpen) {
    byId('board').hidden = !isOpen;
    byId('door').hidden = isOpen;
}

async function refresh() {
    const round = ++view.round, began = performance.now();
    clearTimeout(view.timer);
    if (!sessionStorage.token) return showBoard(false);
    try {
        const [status, load, jobs, slurm] = await Promise.all([
            ask('status'), ask('load'),
            askPage('jobs', view.stage === 'all' ? 'jobs?' : `jobs?state=${view.stage}&`),
            askPage('nodes', 'slurm?')
        ]);
        if (round !== view.round) return;
        showBoard(true);
        document.body.className = '';
        drawStatus(status, load);
        drawLoad(load);
        drawStages(status);
        drawJobs(jobs);
        drawSlurm(slurm, load.time);
    } catch (thrown) {
        if (round !== view.round) return;
        const {status, message} = /** @type {Answer} */ (thrown);
        document.body.className = 'stale';
        fill(
            'trouble',
            status === 401 ? 'That is not the token.' :
                status     ? visible(message) :
                             'brim does not answer. This page keeps trying.');
        if (status === 401) return showBoard(false);
    }
    const delay = Math.min(Math.max(POLL_MS, THRIFT * (performance.now() - began)), PATIENCE_MS);
    if (!document.hidden) view.timer = setTimeout(refresh, delay);
}

/** @param {string | null} token */
function enter(token) {
    if (token) sessionStorage.token = token.trim();
    refresh();
}

byId('door').onsubmit = (event) => {
    event.preventDefault();
    enter(/** @type {HTMLInputElement} */ (byId('token')).value);
};
document.addEventListener('visibilitychange', refresh);
DARK.addEventListener('change', refresh);
enter(new URLSearchParams(location.search).get('token'));
// The token should not stay in the address bar, or in the history.
history.replaceState(null, '', location.pathname);
