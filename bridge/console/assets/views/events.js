// Which events match?

import { h } from '../dom.js';
import { card, href } from '../format.js';
import { EventList } from './list.js';

const pageSize = 50;

export class Events extends EventList {
  title = 'Events';
  restorable = true;

  constructor({ endpoint, type, status, topic, until, before }) {
    super({ endpoint, type, status, topic, until, before }, pageSize);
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
    const select = (name, label, all, values) => h('label', label, h('select', { name },
      [...new Set(['', ...values, this.filter[name] ?? ''])].map(value =>
        h('option', { value, 'data-key': value, selected: value === (this.filter[name] ?? '') }, value || all))));
    const input = (name, label, placeholder, suggestions) => h('label', label,
      h('input', { name, placeholder, value: this.filter[name] ?? '', list: suggestions && `${name}-list`, autocomplete: 'off', spellcheck: 'false' }),
      suggestions && h('datalist', { id: `${name}-list` }, suggestions.map(value => h('option', { value }))));
    return h('form.filter', { 'data-view': 'events' },
      select('endpoint', 'Endpoint', 'All', endpoints.map(e => e.name)),
      input('type', 'Event type', 'e.g. refund', types ?? []),
      input('status', 'Status', 'e.g. declined', statuses ?? []),
      input('until', 'Before (UTC)', 'e.g. 2h, 2026-03-01 09:00'),
      select('topic', 'Topic', 'All events', topics?.map(t => t.name) ?? []),
      h('div.buttons', h('button', 'Filter'), filtered && h('a', { href: href('events') }, 'Clear')));
  }
}
