// Is all well, and is each endpoint healthy?

import { h } from '../dom.js';
import { ago, badge, card, count, empty, href, number, state, sum } from '../format.js';
import { behind, buffered, concerns, endpointStates, groupState, problemText, topicsOf } from '../health.js';
import { EventList } from './list.js';

const latest = 8;
const maxConcerns = 6;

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
  const all = concerns(status);
  if (all.length === 0) return h('section.verdict.good', h('h1', 'Nothing needs attention'));
  return h(`section.verdict.${all[0][0]}`,
    h('h1', count(all.length, 'thing needs attention', 'things need attention')),
    h('ul', all.slice(0, maxConcerns).map(([tone, text, link]) => h('li', state([text, ' ', link && h('a', { href: link }, 'Show')], tone))),
      all.length > maxConcerns && h('li.faint', `And ${all.length - maxConcerns} more, below and in the backlog.`)));
}

function renderEndpoints({ endpoints, unknownPaths, replicas, alone }) {
  const scope = alone ? `this replica only (${replicas[0].host})` : replicas.length > 1 ? `all ${replicas.length} replicas` : '1 replica';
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
      h('li', { 'data-key': p.outcome + p.reason }, h('strong', number(p.count)), ` ${problemText(p)}`, h('span.faint', ' · last ', ago(p.last))))));
}

// rate is the mean of the last five minutes that are over, or of as many as have had traffic.
function rate(perMinute) {
  const counted = perMinute.slice(Math.max(0, perMinute.findIndex(Boolean)));
  const minutes = counted.length > 1 ? counted.slice(0, -1).slice(-5) : counted;
  const mean = sum(minutes) / minutes.length;
  return number(mean < 10 ? +mean.toFixed(1) : Math.round(mean));
}

function chart(events, failures) {
  const height = 36;
  const peak = Math.max(1, ...events.map((n, i) => n + failures[i]));
  const size = n => n && Math.max(2, n / peak * height);
  const bars = events.map((n, i) => {
    const failed = size(failures[i]);
    const top = Math.max(0, height - failed - size(n));
    const label = () => h('title', `${events.length - 1 - i} min ago: ${count(n, 'event')}, ${count(failures[i], 'error')}`);
    return [
      h(n ? 'rect.published' : 'rect.idle', { x: i * 5, width: 4, y: n ? top : height - 1, height: size(n) || 1 }, label()),
      failed > 0 && h('rect.failed', { x: i * 5, width: 4, y: height - failed, height: failed }, label()),
    ];
  });
  return h('svg.chart', { viewBox: `0 0 ${events.length * 5} ${height}`, preserveAspectRatio: 'none', role: 'img', 'aria-label': `Deliveries per minute, ${peak} at the peak` }, bars);
}

function renderBacklog(status) {
  const tile = (name, link, value, detail, tone = '') =>
    h('a.tile', { href: link }, h('span.faint', name), h(`strong.${tone}`, value), h('span.faint.small', detail));
  const [quarantine] = topicsOf(status, 'quarantine');
  const { buffer, groups } = status;
  const worst = ['bad', 'warn'].find(tone => groups?.some(group => behind(group) && groupState(group)[1] === tone));
  const backlog = href('backlog');
  return h('div.tiles',
    !buffer.enabled || buffer.error
      ? tile('Outage buffer', backlog, buffer.enabled ? 'Unknown' : 'Off', '')
      : tile('Outage buffer', backlog, number(buffered(status)), 'waiting for Kafka', buffered(status) ? 'warn' : ''),
    quarantine
      ? tile('Quarantine', href('events', { topic: quarantine.name }), number(quarantine.records), quarantine.newest ? ['newest ', ago(quarantine.newest)] : 'bodies not understood')
      : tile('Quarantine', backlog, 'Unknown', ''),
    groups
      ? tile('Consumer lag', backlog, number(sum(groups, behind)), `in ${count(new Set(groups.map(g => g.group)).size, 'group')}`, worst)
      : tile('Consumer lag', backlog, 'Unknown', ''));
}
