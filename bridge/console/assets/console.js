// Whatever a sender wrote reaches the page only as text nodes, by way of
// element() and textContent. Nothing here parses HTML.

/** @param {string} selector */
const find = (selector) => document.querySelector(selector);

/**
 * @param {string} tag
 * @param {object} properties
 * @param {...(Node|string)} children
 */
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** @param {string} path @param {Record<string, string>} [query] @param {AbortSignal} [signal] */
async function api(path, query = {}, signal) {
  const url = new URL(`api/${path}?${new URLSearchParams(query)}`, location.href);
  url.username = url.password = '';
  const response = await fetch(url, { signal });
  if (!response.ok) {
    const text = await response.text();
    throw new Error(text.startsWith('{') ? JSON.parse(text).message : text);
  }
  return response.json();
}

/** @param {number} ms */
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** Runs work every ms while the page is in view. @param {AbortSignal} [signal] */
async function poll(ms, work, signal) {
  do {
    await work();
    do await sleep(ms);
    while (document.hidden && !signal?.aborted);
  } while (!signal?.aborted);
}

const count = (n) => n.toLocaleString('en');
const clock = (time) => new Date(time).toISOString().slice(0, 23).replace('T', ' ');
const badge = (text, tone, title = '') => element('span', { className: `badge ${tone}`, title }, text);
const code = (text) => element('span', { className: 'code' }, text);

function ago(time) {
  const seconds = Math.max(0, (Date.now() - new Date(time)) / 1000);
  const [size, unit] = [[86400, 'd'], [3600, 'h'], [60, 'min']].find(([s]) => seconds >= s) ?? [1, 's'];
  return `${Math.floor(seconds / size)} ${unit} ago`;
}

// Health and rate

function setHealth(id, text, tone) {
  Object.assign(find(id), { textContent: text, className: tone });
}

async function showStatus() {
  let status;
  try {
    status = await api('status');
  } catch {
    for (const id of ['#kafka', '#redis']) setHealth(id, 'No answer', 'bad');
    return;
  }
  find('#version').textContent = status.version;
  setHealth('#kafka', status.kafka ? 'Up' : 'Failing', status.kafka ? 'good' : 'bad');
  setHealth('#redis', status.redis ? 'Up' : 'Failing', status.redis ? 'good' : 'warn');
  setHealth('#quarantined', status.error ? '?' : count(status.quarantined), status.quarantined ? 'warn' : '');

  const minutes = status.perMinute ?? [];
  const peak = Math.max(0, ...minutes);
  find('#total').textContent = status.error ? 'Kafka cannot be read' :
    `${count(minutes.reduce((a, b) => a + b, 0))} in all, ${count(peak)} at the peak`;
  find('#chart').replaceChildren(...minutes.map((records, i) => {
    const minute = clock(Date.parse(status.since) + i * 60000).slice(11, 16);
    const bar = element('div', { title: `${minute} UTC: ${count(records)}`, className: records ? '' : 'empty' });
    bar.style.height = `${100 * records / (peak || 1)}%`;
    return bar;
  }));
}

// Tables

/** @param {Record<string, (row: any) => Node|string|Array<Node|string>>} columns */
function showTable(columns, rows, note) {
  find('thead').replaceChildren(element('tr', {}, ...Object.keys(columns).map((name) => element('th', {}, name))));
  find('tbody').replaceChildren(...rows.map((row) => {
    const line = element('tr', {}, ...Object.values(columns).map((cell) => element('td', {}, ...[cell(row) ?? ''].flat())));
    if ('offset' in row) {
      Object.assign(line, { tabIndex: 0, className: 'event' });
      line.addEventListener('click', ({ target }) => target.closest('a') || showEnvelope(row));
      line.addEventListener('keydown', (key) => {
        if (key.key !== 'Enter' || key.target !== line) return;
        key.preventDefault();
        showEnvelope(row);
      });
    }
    return line;
  }));
  find('#note').textContent = note;
}

function marks({ event, late, copies }, ordering) {
  return [
    late && badge('arrived late', 'warn', 'A later event of this resource was published first'),
    ordering && event.timesource !== 'payload' && badge('order unknown', '', 'The payload has no time, so this is the time of receipt'),
    event?.attempt > 0 && badge(`retry ${event.attempt}`, ''),
    copies > 0 && badge(`${copies + 1} copies`, ''),
    event?.redacted && badge('redacted', ''),
    event && !event.reason && event.dedupe !== 'first' && badge(event.dedupe, event.dedupe === 'unchecked' ? 'warn' : ''),
  ].filter(Boolean);
}

const cells = {
  published: (row) => code(clock(row.published)),
  type: (row) => row.event ? element('strong', {}, row.event.type) : badge('not an envelope', 'bad'),
  resource: ({ event }) => event?.subject &&
    element('a', { className: 'code', href: `#trace?${new URLSearchParams({ id: event.subject })}` }, event.subject),
  status: ({ event }) => [...new Set([event?.status, event?.substatus, event?.reason].filter(Boolean))].join(' · '),
};

async function showEnvelope({ topic, partition, offset }) {
  const record = await api('record', { topic, partition, offset }).catch((error) => ({ envelope: error.message }));
  find('#place').textContent = `${topic}, partition ${partition}, offset ${offset}`;
  find('#envelope').textContent = record.envelope;
  find('#body').textContent = record.body;
  find('#raw').hidden = !record.body;
  find('dialog').showModal();
  find('dialog').scrollTop = 0;
}

/** Returns a function that adds what is new to a list of the newest events. */
function feed(query) {
  let rows = [];
  let after = '';
  return async () => {
    const asked = after;
    const fresh = await api('events', { ...query, after });
    if (after === asked) { // Or a call that overlapped this one has these rows.
      after = fresh.ends;
      if (fresh.rows.length) rows = [...fresh.rows, ...rows].slice(0, 50);
    }
    return rows;
  };
}

const feeds = { live: feed({}), quarantine: feed({ quarantine: '' }) };

// Views. Each loads its data, then says how to show it.

const views = {
  live: {
    every: 1000,
    load: feeds.live,
    show: (rows) => showTable(
      { 'Published (UTC)': cells.published, Event: cells.type, Resource: cells.resource, Status: cells.status, '': (row) => marks(row, false) },
      rows, rows.length ? 'The newest 50. Choose a row for its envelope, or a resource for its timeline.' : 'No events yet.'),
  },
  quarantine: {
    every: 3000,
    load: feeds.quarantine,
    show: (rows) => showTable(
      { 'Published (UTC)': cells.published, Source: (row) => row.event?.source, Reason: (row) => row.event?.reason, Id: (row) => code(row.event?.id ?? '') },
      rows, rows.length ? 'Authentic bodies that were not understood. After an upgrade, run hookbus redrive.' : 'The quarantine is empty.'),
  },
  lag: {
    every: 5000,
    load: (_, signal) => api('lag', {}, signal),
    show: (rows) => showTable({
      Group: (row) => element('strong', {}, row.group),
      Topic: (row) => code(row.topic),
      Lag: (row) => row.lag ? badge(`${count(row.lag)} behind`, 'warn') : badge('up to date', 'good'),
      '': (row) => row.expired ? badge(`${count(row.expired)} expired unread`, 'bad') : '',
    }, rows, rows.length ? '' : 'No group has committed an offset in these topics.'),
  },
  trace: {
    load: (query, signal) => api('trace', query, signal),
    show: ({ rows, omitted }) => showTable({
      'Happened (UTC)': (row) => code(clock(row.event.time)),
      Event: cells.type,
      Status: cells.status,
      'Received (UTC)': (row) => code(clock(row.event.recordedtime)),
      ...(new Set(rows.map((row) => row.event.subject)).size > 1 && { Resource: cells.resource }),
      '': (row) => marks(row, true),
    }, rows, (rows.length ? 'In the order in which they happened.' : 'No event has this id. For an order or a consumer, tick “Related ids too”.') +
      (omitted ? ` ${count(omitted)} more could not be shown.` : '')),
  },
};

let leaving = new AbortController();

function route() {
  leaving.abort();
  const { signal } = leaving = new AbortController();
  const [, wanted, search] = location.hash.match(/^#?(\w*)\??(.*)/);
  const name = Object.hasOwn(views, wanted) ? wanted : 'live';
  const view = views[name];
  const query = Object.fromEntries(new URLSearchParams(search));
  if (name === 'trace') {
    Object.assign(find('#timeline'), { hidden: false, href: location.hash, textContent: `Timeline of ${query.id}` });
  }
  for (const link of document.querySelectorAll('nav a')) link.ariaCurrent = link.hash.startsWith(`#${name}`) ? 'page' : null;
  find('table').className = name;
  showTable({}, [], 'Reading from Kafka…');

  let shown;
  const refresh = async () => {
    const result = await view.load(query, signal).catch((error) => error);
    if (signal.aborted) return;
    const failed = result instanceof Error;
    Object.assign(find('#error'), { hidden: !failed, textContent: failed ? result.message : '' });
    if (!failed && result !== shown) view.show(shown = result);
  };
  view.every ? poll(view.every, refresh, signal) : refresh();
}

find('#search').onsubmit = (submit) => {
  submit.preventDefault();
  const { resource, all } = submit.target.elements;
  const hash = `#trace?${new URLSearchParams({ id: resource.value.trim(), ...(all.checked && { all: '' }) })}`;
  hash === location.hash ? route() : location.hash = hash;
};
find('dialog').addEventListener('click', ({ target, currentTarget, offsetX }) => {
  if (target === currentTarget && offsetX < 0) target.close(); // The backdrop.
});
addEventListener('hashchange', route);
route();
poll(5000, showStatus);
poll(2000, async () => {
  const rows = await feeds.live().catch(() => null);
  find('#last').textContent = !rows ? '?' : rows.length ? ago(rows[0].published) : 'None';
});
