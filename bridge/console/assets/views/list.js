// A list of events, newest first, that searches back until it has a page and then follows new ones.

import { get } from '../api.js';
import { h } from '../dom.js';
import {
  amountOf, badge, count, empty, endpointOf, failureText, loading, originBadge, outcomeOf, progressBar, recordHref, resourceLink, timestamp,
} from '../format.js';

let lastInput = -Infinity;
for (const type of ['pointermove', 'pointerdown', 'keydown', 'wheel']) {
  addEventListener(type, () => { lastInput = performance.now(); }, { passive: true });
}

// Rows may move only while nobody could be aiming at one, or reading it.
function mayMove() {
  const list = document.querySelector('.events');
  return performance.now() - lastInput > 3000 && getSelection().isCollapsed && !matchMedia('(pointer: coarse)').matches &&
    !list?.matches(':hover, :focus-within') && !(list?.getBoundingClientRect().top < 0);
}

export class EventList {
  constructor(filter, size) {
    Object.assign(this, { filter, size, live: !filter.before && !filter.until });
    this.restart();
  }

  restart() {
    Object.assign(this, { rows: [], older: this.filter.before, newer: null, waiting: [], skipped: false, progress: null, stopped: false });
  }

  async poll(signal) {
    try {
      if (!this.progress?.done && !this.stopped) return await this.searchBack(signal);
      if (!this.live || !this.newer) return Infinity;
      return await this.follow(signal);
    } catch (error) {
      if (error.status === 409 && this.live) this.restart();
      throw error;
    }
  }

  async searchBack(signal) {
    const page = await get('events', { ...this.filter, before: this.older, limit: this.size - this.rows.length }, signal);
    this.fixTimes?.(page.times);
    this.rows.push(...this.unlisted(page.rows));
    this.older = page.older;
    this.newer ??= page.newer;
    this.progress = { ...page.progress, read: page.progress.read + (this.progress?.read ?? 0) };
    return page.progress.done ? undefined : 0;
  }

  // unlisted leaves out an event that an earlier answer had from another topic.
  unlisted(rows) {
    const listed = new Set([...this.rows, ...this.waiting].map(row => row.delivery));
    return rows.filter(row => !row.delivery || !listed.has(row.delivery));
  }

  async follow(signal) {
    if (!this.skipped) {
      const page = await get('events', { ...this.filter, after: this.newer, limit: this.size }, signal);
      if (page.progress.queued) return;
      this.waiting.unshift(...this.unlisted(page.rows));
      this.newer = page.newer;
      this.skipped = page.older !== '' || this.waiting.length + this.rows.length > 4 * this.size;
    }
    if (!mayMove()) return;
    if (this.skipped && !this.stopped) await this.replace(signal);
    else if (!this.skipped) this.showNew();
  }

  // replace starts from the newest again, without showing an empty list in between.
  async replace(signal) {
    const fresh = new EventList(this.filter, this.size);
    await fresh.searchBack(signal);
    if (mayMove()) Object.assign(this, fresh);
  }

  showNew() {
    if (this.skipped) this.restart();
    this.rows.unshift(...this.waiting.splice(0));
  }

  toggle() {
    this.stopped = !this.stopped;
  }

  renderNews(current) {
    const { length } = this.waiting;
    if (length || this.skipped) {
      return h('button.quiet.news', { 'data-action': 'showNew' }, this.skipped ? 'Show the newest' : `Show ${count(length, 'new event')}`);
    }
    return this.live && current && this.progress?.done && h('span.state.good', 'Live');
  }

  render(emptyText, limit = Infinity) {
    const titles = ['Published (UTC)', 'Event', 'Resource', 'What it did', 'Amount', 'Endpoint'];
    return [
      this.progress && !this.progress.done && progressBar(this.progress, this.stopped),
      this.rows.length > 0 && h('table.events', h('thead', h('tr', titles.map(title => h('th', title)))), h('tbody', this.rows.slice(0, limit).map(renderRow))),
      this.rows.length === 0 && (this.progress ? empty(this.progress.done ? emptyText : 'No match so far.') : loading()),
    ];
  }
}

function renderRow(row) {
  const event = row.event ?? { type: 'Not a hookbus envelope', source: '' };
  const link = recordHref(row);
  const why = row.failures ? failureText(row.failures[0]) : event.reason;
  return h('tr', { 'data-key': link, 'data-href': link },
    h('td.when.faint', timestamp(row.published)),
    h('td.type', h('a', { href: link }, event.type),
      event.origin && [' ', originBadge(event)],
      event.redacted && [' ', badge('redacted')],
      row.redeliveredTo && [' ', badge(`redelivered to ${row.redeliveredTo}`)],
      why && h('div.why', why)),
    h('td.subject', event.subject && resourceLink(event)),
    h('td.status', { title: event.status }, outcomeOf(event)),
    h('td.amount', amountOf(event)),
    h('td.source.faint', endpointOf(event)));
}
