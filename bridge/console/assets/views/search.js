// What happened to this payment, order or customer?

import { get } from '../api.js';
import { h } from '../dom.js';
import {
  ago, badge, count, empty, endpointOf, facts, failureText, href, idLink, money, notice, progressBar, recordHref, statusBadge, resourceHref, resourceLink, statusOf, timestamp,
} from '../format.js';

// With more resources than this, each is a summary that links to its events.
const maxExpanded = 3;

export class Search {
  constructor({ id = '' }, view) {
    Object.assign(this, { id, title: id, related: view === 'search', found: null, stopped: false });
  }

  async poll(signal) {
    if (this.stopped) return Infinity;
    this.found = await get('search', { id: this.id, related: this.related ? 1 : null }, signal);
    return this.found.progress.done ? undefined : 0;
  }

  toggle() {
    this.stopped = !this.stopped;
  }

  render(_, current) {
    const { resources = [], progress, truncated } = this.found ?? {};
    const expanded = resource => resources.length <= maxExpanded || [resource.steps[0].event.subject, resource.steps[0].event.paymentid].includes(this.id);
    return [
      h('div.heading',
        h('h1', this.related ? 'Results for ' : 'Events of ', h('span.mono', this.id)),
        this.related
          ? h('span.faint', resources.length > 0 && count(resources.length, 'resource'))
          : h('a', { href: href('search', { id: this.id }) }, 'Find related events')),
      h('div.slot', progress && !progress.done && progressBar(progress, this.stopped)),
      truncated && notice('warn', 'Only the newest matches are shown. ', h('code', 'hookbus trace --all'), ' prints more.'),
      resources.map(resource => renderResource(resource, current && !this.stopped, expanded(resource))),
      resources.length === 0 && h('section.card', !progress ? empty('Searching…') : !progress.done ? empty('No match so far.') : empty(
        this.related ? 'No event in Kafka has this id as its resource, order, transaction, subscription or customer.' : 'No event in Kafka is about this resource.',
        ' It will appear here if one arrives. For a delivery that was rejected or is buffered, see the ', h('a', { href: href('') }, 'overview'), '.')),
    ];
  }
}

function renderResource({ steps, current: index, certain, complete }, current, expanded) {
  const last = steps[index];
  const { event } = last;
  const latest = name => steps.findLast(step => step.event[name])?.event[name];
  const priced = event.amount ? event : steps.findLast(step => step.event.amount)?.event;
  const related = name => latest(name) && idLink(latest(name), 'search');
  const [label, tone] = !current ? ['Last known status', 'warn'] : !complete ? ['Latest status found so far', 'warn']
    : !certain ? ['May not be the latest; the order is unknown', 'warn'] : [event.status ? 'Current status' : 'Latest event', 'faint'];
  return h('section.card.resource', { 'data-key': `${event.source} ${event.family} ${event.subject ?? event.id}` },
    h('div.summary',
      h('div', h('div.faint.small', `${event.provider} ${event.family}`), h('h2', event.subject ? resourceLink(event) : event.type)),
      priced && h('div', h('div.faint.small', 'Amount'), h('div.large', money(priced.amount, priced.currency))),
      h('div', h(`div.small.${tone}`, label), h('div.large', event.status ? statusOf(event) : statusBadge(event.type.slice(event.provider.length + 1))))),
    facts([
      ['Order', related('orderid')], ['Customer', related('customerid') ?? related('consumerid')], ['Subscription', related('subscriptionid')],
      ['Endpoint', [endpointOf(event), ' ', event.environment && badge(event.environment)]], [last.timed ? 'Changed' : 'Received', ago(last.at)],
      ['Events', !expanded && h('a', { href: resourceHref(event) }, `Show ${count(steps.length, 'event')}`)],
    ]),
    expanded && [h('h3', describeOrder(steps)), h('ol.timeline', steps.map(step => renderStep(step, step === last)))]);
}

function describeOrder(steps) {
  if (steps.length === 1) return '1 event';
  if (steps.some(step => step.unknownOrder)) return `${steps.length} events. The provider does not say in which order all of them happened.`;
  if (steps.every(step => step.timed)) return `${steps.length} events, in the order in which they happened`;
  return `${steps.length} events, by lifecycle stage. The provider does not say when they happened.`;
}

function renderStep(step, isCurrent) {
  const { event } = step;
  const link = recordHref(step);
  return h(isCurrent ? 'li.current' : 'li', { 'data-key': event.id, 'data-href': link },
    h('div.when.faint', timestamp(step.at), !step.timed && h('div.small', 'received')),
    h('div.what',
      h('a', { href: link }, event.type), ' ',
      step.late && badge('arrived late', 'warn', 'A later event was published before it'),
      step.unknownOrder && badge('order unknown', 'warn'),
      step.copies && badge(`published ${step.copies + 1} times`),
      event.redacted && badge('redacted'),
      event.transactionid && h('div.faint.small',
        [event.transactiontype?.toLowerCase() ?? 'transaction', event.transactionamount, event.transactionstatus?.toLowerCase(), ''].filter(part => part != null).join(' '),
        idLink(event.transactionid, 'search')),
      step.failures?.map(failure => h('div.why', failureText(failure)))),
    h('div.status', statusOf(event)));
}
