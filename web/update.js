// Changes a page in place, so that its scroll, selection and focus outlast a refresh.

/** @param {Node} node */
function isSelected(node) {
    const selection = getSelection();
    return Boolean(selection && !selection.isCollapsed && selection.containsNode(node, true));
}

/** @param {Node} node */
function isInUse(node) {
    return node.contains(document.activeElement) || isSelected(node);
}

/** @param {Node} node */
function keyOf(node) {
    return node instanceof Element && node.id || '';
}

/** @param {Node} node @param {Node} draft */
function updateNode(node, draft) {
    if (!(node instanceof Element && draft instanceof Element)) {
        // Selected text stays as it is until the selection goes.
        if (node.nodeValue !== draft.nodeValue && !isSelected(node))
            node.nodeValue = draft.nodeValue;
        return;
    }
    for (const {name} of [...node.attributes])
        if (!draft.hasAttribute(name)) node.removeAttribute(name);
    for (const {name, value} of [...draft.attributes])
        if (node.getAttribute(name) !== value) node.setAttribute(name, value);
    if (node instanceof HTMLElement && draft instanceof HTMLElement) node.onclick = draft.onclick;
    // Chart.js owns what is in those.
    if (!node.classList.contains('charts')) updateChildren(node, [...draft.childNodes]);
}

// A draft stands for the child with its id, or else for the next one of its kind with none.
/** @param {Element} parent @param {Node[]} drafts */
function updateChildren(parent, drafts) {
    const spare = [...parent.childNodes];
    const children = drafts.map((draft) => {
        const place = spare.findIndex(
            (old) => old.nodeName === draft.nodeName && keyOf(old) === keyOf(draft));
        if (place < 0) return draft;
        const [old] = spare.splice(place, 1);
        updateNode(old, draft);
        return old;
    });
    for (const old of spare) old.remove();
    // A node that moves loses its focus and selection, so the others move around it.
    const kept = children.filter((child) => child.parentNode === parent);
    const anchor = kept.find(isInUse) ?? kept[0] ?? children[0];
    if (!anchor) return;
    if (anchor.parentNode !== parent) parent.append(anchor);
    const middle = children.indexOf(anchor);
    for (let i = middle - 1; i >= 0; i--)
        if (children[i].nextSibling !== children[i + 1])
            parent.insertBefore(children[i], children[i + 1]);
    for (let i = middle + 1; i < children.length; i++) {
        const last = children[i - 1];
        // What stands in between comes later in the new order, and will be moved then.
        const isInPlace = children[i].parentNode === parent &&
            last.compareDocumentPosition(children[i]) & Node.DOCUMENT_POSITION_FOLLOWING &&
            (last.nextSibling === children[i] || isInUse(children[i]));
        if (!isInPlace) parent.insertBefore(children[i], last.nextSibling);
    }
}

/** @param {string} id @param {(Node | string)[]} children */
function fill(id, ...children) {
    const draft = element('div');
    draft.append(...children);
    updateChildren(byId(id), [...draft.childNodes]);
}

// The browser keeps the scroll by whatever is at the top, which may be a row that moves away. So
// a row in sight that the reader is using is held where it is.
/** @param {() => void} draw */
function keepingPlace(draw) {
    /** @param {Element} row */
    const isInSight = (row) =>
        row.getBoundingClientRect().bottom > 0 && row.getBoundingClientRect().top < innerHeight;
    const row = [...document.querySelectorAll('tr')].filter(isInUse).find(isInSight);
    const top = row?.getBoundingClientRect().top ?? 0;
    draw();
    if (row?.isConnected && scrollY > 0) scrollBy(0, row.getBoundingClientRect().top - top);
}

// Rows must not move between the press and the release of a click.
let released = Promise.resolve();
addEventListener('pointerdown', (press) => {
    if (press.button) return;
    released = new Promise((resolve) => {
        const ends = new AbortController();
        for (const type of ['pointerup', 'pointercancel', 'contextmenu', 'blur'])
            addEventListener(type, () => {
                ends.abort();
                // The click comes after the release.
                setTimeout(resolve);
            }, {signal: ends.signal});
    });
});
