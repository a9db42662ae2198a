// What is stuck: in the buffer, the quarantine, a dead-letter topic or a consumer group?

import { h } from '../dom.js';
import { ago, bytes, card, empty, href, number, state, sum, table } from '../format.js';
import { groupState, topicsOf } from '../health.js';

export class Backlog {
  title = 'Backlog';

  render(status) {
    if (!status) return card('Backlog', null, empty('Unknown until the bridge answers.'));
    return [renderBuffer(status), renderGroups(status), renderSetAside(status)];
  }
}

const unknown = reason => empty(`Unknown: ${reason}.`);

function renderBuffer({ buffer: { enabled, error, endpoints, max_bytes: max }, endpoints: counted }) {
  const held = endpoints?.filter(e => e.events) ?? [];
  const title = 'Outage buffer';
  if (!enabled) return card(title, null, empty('It is off, as buffer.max is 0.'));
  if (error) return card(title, null, unknown(error));
  const turnedAway = name => counted.find(e => e.name === name)?.problems.find(p => p.reason === 'buffer_full' && !p.over)?.count;
  return card(title, `${bytes(sum(held, e => e.bytes))} of ${bytes(max)}`,
    held.length === 0 ? empty('Nothing is waiting for Kafka.') : [
      table(['Endpoint', 'Events', 'Oldest', 'Size', 'State'], held.map(e => [
        e.endpoint, h('strong', e.endpoint), number(e.events), e.oldest && ago(e.oldest), bytes(e.bytes),
        [
          turnedAway(e.endpoint) > 0 && state(`Its share was full: ${number(turnedAway(e.endpoint))} turned away`, 'bad'),
          e.stuck > 0 && state(`${number(e.stuck)} cannot be published`, 'bad'),
          e.events > e.stuck && state(`${number(e.events - e.stuck)} waiting for Kafka`, 'warn'),
        ].map(line => line && h('div', line)),
      ])),
      h('p.note', 'An endpoint has only a share of the buffer. ', h('code', 'hookbus buffer --json'), ' lists the events.'),
    ]);
}

function renderGroups({ groups, groupsError, topics }) {
  const title = 'Consumer groups';
  if (!groups) return card(title, null, unknown(groupsError));
  if (groups.length === 0) return card(title, null, empty('No group reads these topics.'));
  return card(title, null, table(['Group', 'Topic', 'Members', 'Behind', 'State'], groups.map(g => [
    `${g.group} ${g.topic}`, h('strong', g.group), topics?.some(t => t.name === g.topic) ? h('a', { href: href('events', { topic: g.topic }) }, g.topic) : g.topic, number(g.members),
    [
      number(g.lag),
      g.overdue > 0 && h('div.faint.small', `${number(g.overdue)} for over a minute`),
      g.committed && g.uncommitted > 0 && h('div.faint.small', `${number(g.uncommitted)} in partitions without a commit`),
      g.expired > 0 && h('div.why', `retention removed ${number(g.expired)} before they were read`),
    ],
    state(...groupState(g)),
  ])));
}

function renderSetAside(status) {
  const title = 'Quarantine and dead letters';
  if (!status.topics) return card(title, null, unknown(status.topicsError));
  const commands = { quarantine: () => 'hookbus redrive', 'dead-letters': t => `hookbus redeliver --group ${t.groups?.length === 1 && /^[\w.-]+$/.test(t.groups[0]) ? t.groups[0] : 'GROUP'} --dead-letters ${t.name}` };
  return card(title, null,
    table(['Topic', 'Records', 'Newest', 'To try them again'], Object.keys(commands).flatMap(role => topicsOf(status, role)).map(t => [
      t.name, h('a', { href: href('events', { topic: t.name }) }, t.name), t.forbidden ? 'Unknown' : number(t.records), t.newest ? ago(t.newest) : '–', h('code', commands[t.role](t)),
    ])),
    h('p.note', 'A record stays in its topic, and in this count, after it has been tried again.'));
}
