// Is all well, and is each endpoint healthy?

import { h } from '../dom.js';
import { ago, badge, bars, card, count, empty, href, number, state, sum } from '../format.js';
import { endpointStates, groupState, present, stuck, topicsOf, waiting } from '../health.js';
import { EventList } from './list.js';

const latest = 8;

export class Overview extends EventList {
  title = 'Overview';

  constructor() {
    super({}, latest);
  }

  render(status, current) {
    return [
      status ? [renderConcerns(status), renderEndpoints(status), renderBacklog(status)] : card('Endpoints', null, empty('Unknown until the bridge answers.')),
      card('Latest events', [this.renderNews(current), h('a', { href: href('events') }, 'All events →')], super.render('No event has arrived yet.', latest)),
    ];
  }
}

function renderConcerns(status) {
  const all = present(status);
  const past = status.concerns.filter(concern => !all.includes(concern));
  const line = ({ tone, text, next, last, link }) => h('li', state([
    text, last && h('span.faint', ' Last ', ago(last), '.'), link && [' ', h('a', { href: link }, 'Show')], next && h('div.faint.small', next),
  ], tone));
  return [
    h(`section.verdict.${all[0]?.tone ?? 'good'}`,
      h('h1', all.length ? count(all.length, 'thing needs attention', 'things need attention') : 'Nothing needs attention'), h('ul', all.map(line))),
    past.length > 0 && card('Over, or only for your information', null, h('ul.past', past.map(line))),
  ];
}

function renderEndpoints({ endpoints, unknownPaths, replicas, alone }) {
  const scope = alone ? `this replica only, on ${replicas[0].host}` : replicas.length > 1 ? `all ${replicas.length} replicas` : '1 replica';
  const title = replicas.map(replica => `${replica.host}, version ${replica.version}`).join('\n');
  const strays = sum(unknownPaths.failures);
  return card('Endpoints', h('span', { title }, `Last hour, ${scope}`),
    h('ul.endpoints', endpoints.map(renderEndpoint)),
    strays > 0 && h('p.note', `${count(strays, 'request')} went to a path that is no endpoint, the last `, ago(unknownPaths.problems[0].last), '. The log has the paths.'),
    alone && h('p.note', `Replicas share these figures through Redis, which failed: ${alone}.`));
}

function renderEndpoint(e) {
  const figure = (name, value) => h('div.figure', h('span.faint.small', name), h('span', value));
  return h('li', { 'data-key': e.name },
    h('div.name', h('a', { href: href('events', { endpoint: e.name }) }, e.name), ' ', e.environment && badge(e.environment), h('div.faint.small', e.provider)),
    state(...endpointStates[e.state]),
    figure('Last event', e.lastEvent ? ago(e.lastEvent) : 'none seen'),
    figure('Events', [number(sum(e.events)), h('span.faint.small', ` · ${rate(e.events)}/min`)]),
    figure('Duplicates', number(e.duplicates)),
    chart(e.events, e.failures),
    e.problems.length > 0 && h('ul.problems', e.problems.map(p =>
      h(p.over ? 'li.over' : 'li', { 'data-key': p.outcome + p.reason, title: p.detail },
        h('strong', p.count ? number(p.count) : 'Earlier:'), ` ${p.text}`, h('span.faint', ' · last ', ago(p.last), p.over && ' · over')))));
}

// rate is the mean of the last five minutes that are over, or of as many as have had traffic.
function rate(perMinute) {
  const counted = perMinute.slice(Math.max(0, perMinute.findIndex(Boolean)));
  const minutes = counted.length > 1 ? counted.slice(0, -1).slice(-5) : counted;
  const mean = sum(minutes) / minutes.length;
  return number(mean < 10 ? +mean.toFixed(1) : Math.round(mean));
}

const chart = (events, failures) => bars(events.map((n, i) => [[failures[i], 'failed'], [n, 'published']]),
  i => `${events.length - 1 - i} min ago: ${count(events[i], 'event')}, ${count(failures[i], 'error')}`, 'Deliveries per minute');

function renderBacklog(status) {
  const tile = (name, link, value, detail, tone = '') =>
    h('a.tile', { href: link }, h('span.faint', name), h(`strong.${tone}`, value), h('span.faint.small', detail));
  const [quarantine] = topicsOf(status, 'quarantine');
  const { buffer, groups } = status;
  const worst = ['bad', 'warn'].find(tone => groups?.some(group => groupState(group)[1] === tone));
  const backlog = href('backlog');
  return h('div.tiles',
    !buffer.enabled || buffer.error
      ? tile('Outage buffer', backlog, buffer.enabled ? 'Unknown' : 'Off', '')
      : tile('Outage buffer', backlog, number(waiting(buffer)), `waiting for Kafka${stuck(buffer) ? `, and ${number(stuck(buffer))} stuck` : ''}`,
        stuck(buffer) ? 'bad' : waiting(buffer) ? 'warn' : ''),
    quarantine
      ? tile('Quarantine', href('events', { topic: quarantine.name }), number(quarantine.records), quarantine.newest ? ['newest ', ago(quarantine.newest)] : 'bodies not understood')
      : tile('Quarantine', backlog, 'Unknown', ''),
    groups
      ? tile('Consumer lag', backlog, number(sum(groups, group => group.lag)), `in ${count(new Set(groups.map(g => g.group)).size, 'group')}`, worst)
      : tile('Consumer lag', backlog, 'Unknown', ''));
}
