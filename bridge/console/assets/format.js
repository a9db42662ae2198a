// Words, numbers and times, and the small pieces that all views share.

import { now, query } from './api.js';
import { h } from './dom.js';

export const number = n => n.toLocaleString('en-US');

export const count = (n, one, many = `${one}s`) => `${number(n)} ${n === 1 ? one : many}`;

export const sum = (items, value = n => n) => items.reduce((total, item) => total + value(item), 0);

export const sentence = text => text[0].toUpperCase() + text.slice(1) + (text.endsWith('.') ? '' : '.');

export function bytes(n) {
  const [size, unit] = [[2 ** 30, 'GiB'], [2 ** 20, 'MiB'], [2 ** 10, 'KiB']].find(([size]) => n >= size) ?? [1, 'bytes'];
  return `${+(n / size).toFixed(1)} ${unit}`;
}

export const secondsSince = time => Math.max(0, (now() - new Date(time)) / 1000);

export function age(time) {
  const seconds = secondsSince(time);
  const [size, unit] = [[86400, 'days', 2], [3600, 'h', 2], [60, 'min', 1]].find(([size, , least]) => seconds >= size * least) ?? [1, 's'];
  return `${Math.floor(seconds / size)} ${unit}`;
}

export const utc = time => new Date(time).toISOString().slice(0, 19).replace('T', ' ');

export const ago = time => h('time', { datetime: time, title: `${utc(time)} UTC` }, `${age(time)} ago`);

export const timestamp = time => h('time.mono', { datetime: time, title: time }, utc(time));

export const href = (view, params = {}) => `#/${view}${query(params).size ? '?' : ''}${query(params)}`;

export const recordHref = ({ topic, partition, offset }) => href('record', { topic, partition, offset });

export const idLink = (id, view = 'resource') => h('a.mono', { href: href(view, { id }) }, id);

// The page of a resource goes by the record's key, which is its payment's id where it has one.
export const resourceHref = event => href('resource', { id: event.paymentid ?? event.subject ?? event.id });
export const resourceLink = event => h('a.mono', { href: resourceHref(event) }, event.subject);

// A tone is good, warn, bad or empty.
export const badge = (text, tone = '', title) => h(`span.badge.${tone}`, { title }, text);

export const state = (text, tone = '') => h(`span.state.${tone}`, text);

export const notice = (tone, ...content) => h(`p.notice.${tone}`, { 'data-key': tone }, content);

export const empty = (...content) => h('p.empty', content);

// The stylesheet hides it under an error.
export const loading = (text = 'Loading…') => h('p.empty.loading', text);

export const card = (title, aside, ...content) =>
  h('section.card', { 'data-key': title }, h('header', h('h2', title), h('span.faint', aside)), content);

// facts is a list of names and values, without those that have no value.
export const facts = pairs =>
  h('dl.facts', pairs.filter(([, value]) => value).map(([name, value]) => h('div', { 'data-key': name }, h('dt', name), h('dd', value))));

export const endpointOf = event => event.source.split('/').pop();

// money shows the amount's own digits: it is never made a number.
export const money = (amount, currency) => amount && h('span.money', amount, ' ', h('span.faint', currency));

const tones = [
  ['bad', /declin|fail|error|reject|refus|denied|chargeback|disput|fraud|past_due|lost|unpaid|unsuccess/i],
  ['warn', /refund|cancel|expir|revers|paus|void/i],
  ['good', /^(succe|approved|paid|active|captured|complete|confirmed|validated|authori[sz]ed|settled|won)/i],
];

// statusBadge colours by the words that providers commonly use. The text is always the provider's.
export const statusBadge = status => status && badge(status, tones.find(([, words]) => words.test(status))?.[0]);

export const statusOf = event => [statusBadge(event.status), event.substatus && event.substatus !== event.status && [' ', h('span.faint.small', event.substatus)]];

// actionBadge says what an event or a transaction did, in the words that all providers share.
export function actionBadge({ action, result }) {
  const tone = { failed: 'bad', lost: 'bad', won: 'good', succeeded: ['authorization', 'capture'].includes(action) ? 'good' : 'warn' }[result];
  return badge(`${action} ${result ?? ''}`.trim(), tone ?? (action === 'dispute' ? 'bad' : ''));
}

export const outcomeOf = event => event.action ? actionBadge(event) : statusOf(event);

// amountOf is what the event itself moved, which for a refund is not the payment's amount.
export const amountOf = event => money(event.action ? event.transactionamount : event.amount, event.currency);

export const paymentTones = {
  pending: '', authorized: 'good', paid: 'good', partially_refunded: 'warn', refunded: 'warn', disputed: 'bad', charged_back: 'bad', failed: 'bad', canceled: 'warn',
};

export const stateBadge = ({ state, incomplete }) =>
  [badge(state.replace('_', ' '), paymentTones[state]), incomplete && [' ', badge('incomplete', 'warn', 'Its events show that others are missing')]];

export const originBadge = ({ origin, type }) =>
  origin && badge(type.endsWith('.fetched') ? 'fetched' : 'backfilled', '', "It came from the provider's API, not as a webhook");

// On a narrow screen, each cell shows its column's title.
export const table = (titles, rows) => h('table.stacking',
  h('thead', h('tr', titles.map(title => h('th', title)))),
  h('tbody', rows.map(([key, ...cells]) => h('tr', { 'data-key': key }, cells.map((cell, i) => h('td', { 'data-title': titles[i] }, h('div', cell)))))));

// choice is a filter's list of values, of which the empty one is for all.
export const choice = (name, label, chosen = '', values, all = 'All') => h('label', label, h('select', { name },
  [...new Set(['', ...values, chosen])].map(value => h('option', { value, 'data-key': value, selected: value === chosen }, value || all))));

// bars draws stacks of counts side by side. Each part of a stack is a count and the class of its colour.
export function bars(stacks, describe, label) {
  const height = 36;
  const peak = Math.max(1, ...stacks.map(stack => sum(stack, ([n]) => n)));
  return h('svg.chart', { viewBox: `0 0 ${stacks.length * 5} ${height}`, preserveAspectRatio: 'none', role: 'img', 'aria-label': `${label}, ${peak} at the peak` },
    stacks.map((stack, i) => {
      let y = height;
      const parts = stack.some(([n]) => n) ? stack.filter(([n]) => n) : [[0, 'idle']];
      return parts.map(([n, colour]) => {
        const size = n ? Math.max(2, n / peak * height) : 1;
        return h(`rect.${colour}`, { x: i * 5, width: 4, y: y = Math.max(0, y - size), height: size }, h('title', describe(i)));
      });
    }));
}

export const failureText = f => `Failed in group ${f.group} at ${f.topic}/${f.partition} offset ${f.offset}: ${f.error}`;

// progressBar shows a search that is under way, or that was stopped.
export function progressBar({ read, left, queued }, stopped) {
  const verb = stopped ? 'Stopped after' : queued ? 'Waiting for other searches, after' : 'Searching, newest first:';
  return h('div.progress', { role: 'status' },
    h('progress', { value: read, max: read + left }),
    h('span', `${verb} ${number(read)} of ${number(read + left)} records`),
    h('button.quiet', { 'data-action': 'toggle' }, stopped ? 'Continue' : 'Stop'));
}
