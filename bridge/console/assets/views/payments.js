// Where do the payments stand, and what has moved?

import { get } from '../api.js';
import { h } from '../dom.js';
import { ago, badge, bars, card, choice, count, empty, href, idLink, loading, money, notice, number, paymentTones, stateBadge, sum, table, utc } from '../format.js';

export class Payments {
  title = 'Payments';
  restorable = true;

  constructor({ state, provider, before }) {
    this.filter = { state, provider, before };
  }

  // The list stays as it is while the user is in it.
  async poll(signal) {
    this.page = await get('payments', this.filter, signal);
    if (!this.listed || !document.querySelector('.listed')?.matches(':hover, :focus-within')) this.listed = this.page;
    return this.page.overview ? 5000 : undefined;
  }

  render(status, current) {
    if (!this.page) return loading();
    const { overview, overviewError } = this.page;
    const { payments, older } = this.listed;
    const { before, ...filter } = this.filter;
    return [
      status?.concerns.some(concern => concern.ofTables) && notice('warn', 'sync is stopped or behind, so this may be out of date. A payment\'s own page is not.'),
      overview ? [renderTiles(overview), renderFlows(overview)] : card('Last 24 hours', null, empty(overviewError ? `Unknown: ${overviewError}.` : 'Counting…')),
      card('Payments', current && this.listed === this.page ? 'As sync has them' : 'Not refreshed',
        h('form.filter', { 'data-view': 'payments' },
          choice('state', 'State', filter.state, ['overdue', ...Object.keys(paymentTones)]), choice('provider', 'Provider', filter.provider, overview?.providers ?? [])),
        payments.length === 0 ? empty('No payment matches.') : h('div.listed', table(['Payment', 'State', 'Amount', 'Captured', 'Refunded', 'Provider', 'Last event'], payments.map(p => [
          p.key, idLink(p.paymentid), stateBadge(p), money(p.amount, p.currency), money(p.captured, p.currency), money(p.refunded, p.currency), providerOf(p), ago(p.updated),
        ]))),
        h('footer',
          before && h('a', { href: href('payments', filter) }, '← Newest'),
          older && h('a.older', { href: href('payments', { ...filter, before: older }) }, 'Older →'))),
    ];
  }
}

const providerOf = ({ provider, environment }) => [provider, environment === 'sandbox' && [' ', badge('sandbox')]];

function renderTiles({ states, overdue }) {
  const tile = (name, state, n, detail, tone) =>
    h('a.tile', { href: href('payments', { state }) }, h('span.faint', name), h(`strong.${n ? tone : ''}`, number(n)), h('span.faint.small', detail));
  const { withdrawn, ...counted } = states;
  return h('div.tiles',
    tile('Overdue', 'overdue', overdue, 'pending for too long', 'warn'),
    tile('Open disputes', 'disputed', states.disputed ?? 0, 'payments', 'bad'),
    tile('All payments', '', sum(Object.values(counted)), Object.entries(counted).map(([state, n]) => `${number(n)} ${state.replace('_', ' ')}`).join(', '), ''));
}

// Each currency has a row of its own. The bars count transactions.
function renderFlows({ flows, since, at }) {
  const total = (series, currency) => [money(series.amount, currency), h('div.faint.small', count(sum(series.counts), 'transaction'))];
  const chart = ({ captures, refunds, failures }) => bars(
    captures.counts.map((n, i) => [[n, 'published'], [refunds.counts[i], 'refunded'], [failures.counts[i], 'failed']]),
    i => `${utc(Date.parse(since) + i * 3600e3)} UTC: ${captures.counts[i]} captured, ${refunds.counts[i]} refunded, ${failures.counts[i]} failed`, 'Transactions per hour');
  return card('Last 24 hours', ['Counted ', ago(at)], !flows ? empty('Nothing was captured or refunded, and nothing failed.') : [
    table(['Provider', 'Captured', 'Refunded', 'Failed', 'By the hour'], flows.map(f => [
      `${f.provider} ${f.environment} ${f.currency}`, providerOf(f), total(f.captures, f.currency), total(f.refunds, f.currency), total(f.failures, f.currency), chart(f),
    ])),
    h('p.note', 'The bars count captures in green, refunds in amber and failures in red.'),
  ]);
}
