// Which events match?

import { h } from '../dom.js';
import { card, choice, href } from '../format.js';
import { EventList } from './list.js';

const pageSize = 50;

export class Events extends EventList {
  title = 'Events';
  restorable = true;

  constructor({ endpoint, type, action, result, status, topic, since, until, before }) {
    super({ endpoint, type, action, result, status, topic, since, until, before }, pageSize);
  }

  // fixTimes puts times in the place of "2h", so that the link means the same later.
  fixTimes(times) {
    Object.assign(this.filter, times);
    history.replaceState(history.state, '', href('events', this.filter));
  }

  render(status, current) {
    this.known = status ?? this.known;
    const { before, ...filter } = this.filter;
    const filtered = Object.values(filter).some(Boolean);
    const topic = this.known?.topics?.find(t => t.name === filter.topic);
    const title = { quarantine: 'Quarantine', 'dead-letters': 'Dead letters' }[topic?.role] ?? 'Events';
    return card(title, this.renderNews(current),
      this.renderFilter(filtered),
      super.render(before ? 'There are no older events.' : filtered ? 'No event matches.' : 'No event has arrived yet.'),
      h('footer',
        before && h('a', { href: href('events', filter) }, '← Newest'),
        this.older && this.progress?.done && h('a.older', { href: href('events', { ...filter, before: this.older }) }, 'Older →')));
  }

  renderFilter(filtered) {
    const { endpoints = [], topics, types, statuses } = this.known ?? {};
    const select = (name, label, values, all) => choice(name, label, this.filter[name], values, all);
    const input = (name, label, placeholder, suggestions) => h('label', label,
      h('input', { name, placeholder, value: this.filter[name] ?? '', list: suggestions && `${name}-list`, autocomplete: 'off', spellcheck: 'false' }),
      suggestions && h('datalist', { id: `${name}-list` }, suggestions.map(value => h('option', { value }))));
    return h('form.filter', { 'data-view': 'events' },
      select('endpoint', 'Endpoint', endpoints.map(e => e.name)),
      select('action', 'Action', ['authorization', 'capture', 'cancellation', 'refund', 'dispute']),
      select('result', 'Result', ['pending', 'succeeded', 'failed', 'won', 'lost']),
      input('since', 'Since (UTC)', 'e.g. 1h'),
      input('until', 'Before (UTC)', 'e.g. 2026-03-01 09:00'),
      input('type', 'Event type', 'e.g. refund', types ?? []),
      input('status', "Provider's status", 'e.g. DECLINED', statuses ?? []),
      select('topic', 'Topic', topics?.map(t => t.name) ?? [], 'All events'),
      h('div.buttons', h('button', 'Filter'), filtered && h('a', { href: href('events') }, 'Clear')));
  }
}
