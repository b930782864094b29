// Numbers and users' text as people see them. It follows src/base/units.c.

/** @typedef {number | null} Known */

// Controls, and marks that turn the direction of text, become visible.
/** @param {string} text */
function visible(text) {
    return text.replace(/[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, (character) => {
        const code = character.charCodeAt(0).toString(16);
        return code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, '0')}`;
    });
}

// The only way that text gets into a page.
/** @param {string} tag */
function element(tag, text = '', className = '') {
    return Object.assign(document.createElement(tag), {textContent: visible(text), className});
}

/** @param {string} id */
function byId(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {Known} value @param {number} [digits] */
function showNumber(value, digits = 3) {
    if (value === null) return '?';
    return value.toLocaleString(
        'en',
        Math.abs(value) < 10 ** digits ? {maximumSignificantDigits: digits} :
                                         {maximumFractionDigits: 0});
}

/** @param {Known} cores */
function showCores(cores) {
    return showNumber(cores && Math.round(cores * 100) / 100);
}

/** @param {Known} share */
function showShare(share) {
    if (share === null) return '?';
    return share > 0 && share < 1e-8 ? '<0.000001%' : `${showNumber(100 * share, 2)}%`;
}

/** @param {Known} seconds */
function showDuration(seconds) {
    if (seconds === null) return '?';
    const length = Math.abs(seconds), sign = seconds < 0 ? '-' : '';
    if (length < 59.5) return `${sign}${showNumber(Math.round(length * 100) / 100, 2)}s`;
    const [unit, inLarge, large, small] = length < 3599.5 ? [1, 60, 'm', 's'] :
        length < 86370                                    ? [60, 60, 'h', 'm'] :
                                                            [3600, 24, 'd', 'h'];
    const count = Math.round(length / unit), rest = count % inLarge;
    return `${sign}${Math.floor(count / inLarge)}${large}${
        rest ? String(rest).padStart(2, '0') + small : ''}`;
}

/** @param {Known} bytes */
function showSize(bytes) {
    if (bytes === null) return '?';
    const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
    return `${showNumber(bytes / 1024 ** power, 2)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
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
