// What happened to this payment, order or customer?

import { get } from '../api.js';
import { h } from '../dom.js';
import { count, empty, href, loading, notice, progressBar } from '../format.js';
import { renderPayment, renderResource } from './results.js';

// With more results than this, each is a summary that links to its events.
const maxExpanded = 3;

// layout is the same for two answers that take the same room.
const layout = ({ payments, resources, truncated, noDatabase }) =>
  JSON.stringify([truncated, noDatabase, [...payments, ...resources].map(result => [result.key, result.stored, result.steps.map(step => step.event.id)])]);

const inUse = () => document.querySelector('.results')?.matches(':hover, :focus-within');

export class Search {
  restorable = true;

  // shown lags behind found while that would move what the user is pointing at.
  constructor({ id = '' }, view) {
    Object.assign(this, { id, title: id, related: view === 'search', found: null, shown: null, stopped: false });
  }

  async poll(signal) {
    if (this.stopped) return Infinity;
    this.found = await get('search', { id: this.id, related: this.related ? 1 : null }, signal);
    if (!this.shown || !inUse() || layout(this.found) === layout(this.shown)) this.showNew();
    return this.found.progress.done ? undefined : 0;
  }

  showNew() {
    this.shown = this.found;
  }

  toggle() {
    this.stopped = !this.stopped;
  }

  render(_, refreshed) {
    const { payments = [], resources = [], truncated, noDatabase } = this.shown ?? {};
    const { progress } = this.found ?? {};
    const total = payments.length + resources.length;
    const held = this.shown !== this.found;
    const current = refreshed && !this.stopped && !held;
    const expanded = id => total <= maxExpanded || id === this.id;
    return [
      h('div.heading',
        h('h1', this.related ? 'Results for ' : 'Events of ', h('span.mono', this.id)),
        this.related
          ? h('span.faint', total > 0 && count(total, 'result'))
          : h('a', { href: href('search', { id: this.id }) }, 'Find related events')),
      h('div.slot',
        held && h('button.quiet.news', { 'data-action': 'showNew' }, 'Show what is new'),
        progress && !progress.done && progressBar(progress, this.stopped)),
      truncated && notice('warn', 'Only the newest matches are shown. ', h('code', 'hookbus trace --all'), ' prints more.'),
      noDatabase && notice('warn', 'The database cannot be read, so events that Kafka no longer has are left out.'),
      total > 0 && h('div.results',
        payments.map(payment => renderPayment(payment, current, expanded(payment.paymentid))),
        resources.map(resource => renderResource(resource, current, expanded(resource.steps[0].event.subject)))),
      total === 0 && (!progress ? loading('Searching…') : h('section.card', !progress.done ? empty('No match so far.') : empty(
        this.related ? 'No event in Kafka has this id.' : 'No event in Kafka is about this resource.',
        ' It will appear here if one arrives. For a delivery that was rejected or is buffered, see the ', h('a', { href: href('') }, 'overview'), '.'))),
    ];
  }
}
