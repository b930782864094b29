// What the reader has chosen to see, and the controls that change it. The choice is kept in the
// address, so that a reload or a link has it too.

/** @typedef {Record<string, any>} Answer */

const PAGE_ROWS = 25;
const FILTERS = ['all', 'running', 'queued', 'failed', 'ended'];

// It has the filter as `state`, the offset of each list that is not at its start, and the id of
// each row that is open.
function chosen() {
    return new URLSearchParams(location.hash.slice(1));
}

// An empty value takes the choice back.
/** @param {string} key @param {string | number} value */
function choose(key, value, choices = chosen()) {
    if (value)
        choices.set(key, String(value));
    else
        choices.delete(key);
    history.replaceState(null, '', location.pathname + `#${choices}`.replace(/#$/, ''));
}

function chosenFilter() {
    return FILTERS.find((filter) => filter === chosen().get('state')) ?? 'all';
}

/** @param {string} list */
function offsetOf(list) {
    return Number(chosen().get(list)?.match(/^\d{1,9}$/) ?? 0);
}

/** @param {string} row */
function isOpen(row) {
    return chosen().has(row);
}

/** @param {string} id @param {string} text @param {() => void} change */
function button(id, text, change) {
    const onclick = (/** @type {Event} */ event) => {
        event.stopPropagation();
        change();
        refresh();
    };
    return Object.assign(element('button', text), {id, onclick});
}

/** @param {number} total */
function lastOffset(total) {
    return Math.max(0, Math.floor((total - 1) / PAGE_ROWS) * PAGE_ROWS);
}

/** @param {string} list @param {number} total */
function pagerOf(list, total) {
    const pager = element('nav'), first = offsetOf(list), lastPage = lastOffset(total);
    const targets =
        {First: 0, Previous: first - PAGE_ROWS, Next: first + PAGE_ROWS, Last: lastPage};
    for (const [name, offset] of Object.entries(targets)) {
        const disabled = offset === first || offset < 0 || offset > lastPage;
        pager.append(
            Object.assign(button(`${list}-${name}`, name, () => choose(list, offset)), {disabled}));
    }
    const last = Math.min(first + PAGE_ROWS, total);
    pager.append(element(
        'span', `${showCount(first + 1)} to ${showCount(last)} of ${showCount(total)}`, 'quiet'));
    return total > PAGE_ROWS ? pager : '';
}

/** @param {Answer} status */
function drawFilters({running, paused_jobs: paused, queued, done, failed, cancelled, lost}) {
    const ended = done + failed + cancelled + lost;
    const counts = [running + queued + ended, running - paused, queued, failed + lost, ended];
    fill('stages', ...FILTERS.map((filter, place) => {
        const more = filter === 'running' && paused ? `, paused ${showCount(paused)}` : '';
        const choice = button(
            `stage-${filter}`, `${filter} ${showCount(counts[place])}${more}`,
            () => choose('state', filter === 'all' ? '' : filter, new URLSearchParams()));
        choice.setAttribute('aria-pressed', String(filter === chosenFilter()));
        choice.classList.toggle('alarm', filter === 'failed' && counts[place] > 0);
        return choice;
    }));
}
