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

export const failureText = f => `Failed in group ${f.group} at ${f.topic}/${f.partition} offset ${f.offset}: ${f.error}`;

// progressBar shows a search that is under way, or that was stopped.
export function progressBar({ read, left, queued }, stopped) {
  const verb = stopped ? 'Stopped after' : queued ? 'Waiting for other searches, after' : 'Searching, newest first:';
  return h('div.progress', { role: 'status' },
    h('progress', { value: read, max: read + left }),
    h('span', `${verb} ${number(read)} of ${number(read + left)} records`),
    h('button.quiet', { 'data-action': 'toggle' }, stopped ? 'Continue' : 'Stop'));
}
