// What is stuck: in the buffer, the quarantine, a dead-letter topic or a consumer group?

import { h } from '../dom.js';
import { ago, bytes, card, count, empty, href, number, state, sum } from '../format.js';
import { behind, groupState, topicsOf } from '../health.js';

export class Backlog {
  title = 'Backlog';

  render(status) {
    if (!status) return card('Backlog', null, empty('Unknown until the bridge answers.'));
    return [renderBuffer(status.buffer), renderGroups(status), renderSetAside(status)];
  }
}

// On a narrow screen, each cell shows its column's title.
const table = (titles, rows) => h('table.stacking',
  h('thead', h('tr', titles.map(title => h('th', title)))),
  h('tbody', rows.map(([key, ...cells]) => h('tr', { 'data-key': key }, cells.map((cell, i) => h('td', { 'data-title': titles[i] }, h('div', cell)))))));

const unknown = reason => empty(`Unknown: ${reason}.`);

function renderBuffer({ enabled, error, endpoints, max_bytes: max }) {
  const waiting = endpoints?.filter(e => e.events) ?? [];
  const title = 'Outage buffer';
  if (!enabled) return card(title, null, empty('It is off, as buffer.max is 0.'));
  if (error) return card(title, null, unknown(error));
  return card(title, `${bytes(sum(waiting, e => e.bytes))} of ${bytes(max)}`,
    waiting.length === 0 ? empty('Nothing is waiting for Kafka.') : [
      table(['Endpoint', 'Events', 'Oldest', 'Size', 'State'], waiting.map(e => [
        e.endpoint, h('strong', e.endpoint), number(e.events), e.oldest && ago(e.oldest), bytes(e.bytes),
        e.stuck ? state(`${number(e.stuck)} cannot be published`, 'bad') : state('Waiting for Kafka', 'warn'),
      ])),
      h('p.note', 'They are published as soon as Kafka takes them. ', h('code', 'hookbus buffer --json'), ' lists them.'),
    ]);
}

function renderGroups({ groups, groupsError }) {
  const title = 'Consumer groups';
  if (!groups) return card(title, null, unknown(groupsError));
  if (groups.length === 0) return card(title, null, empty('No group reads these topics.'));
  return card(title, null, table(['Group', 'Topic', 'Members', 'Behind', 'State'], groups.map(g => [
    `${g.group} ${g.topic}`, h('strong', g.group), h('a', { href: href('events', { topic: g.topic }) }, g.topic), number(g.members),
    [
      g.committed ? number(behind(g)) : '–',
      g.committed && g.uncommitted > 0 && h('div.faint.small', `${count(g.uncommitted, 'record')} in partitions without a commit`),
      g.expired > 0 && h('div.why', `retention removed ${number(g.expired)} before they were read`),
    ],
    state(...groupState(g)),
  ])));
}

function renderSetAside(status) {
  const title = 'Quarantine and dead letters';
  if (!status.topics) return card(title, null, unknown(status.topicsError));
  const commands = { quarantine: () => 'hookbus redrive', 'dead-letters': name => `hookbus redeliver --group GROUP --dead-letters ${name}` };
  return card(title, null,
    table(['Topic', 'Records', 'Newest', 'To try them again'], Object.keys(commands).flatMap(role => topicsOf(status, role)).map(t => [
      t.name, h('a', { href: href('events', { topic: t.name }) }, t.name), number(t.records), t.newest ? ago(t.newest) : '–', h('code', commands[t.role](t.name)),
    ])),
    h('p.note', 'A record stays in its topic, and in this count, after it has been tried again.'));
}
