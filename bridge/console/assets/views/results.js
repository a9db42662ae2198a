// The cards of a search: a payment, another resource, or a quarantined body.

import { h } from '../dom.js';
import {
  actionBadge, ago, amountOf, badge, count, endpointOf, facts, failureText, href, idLink, money, notice, originBadge, recordHref, resourceHref, resourceLink,
  stateBadge, statusBadge, statusOf, table, timestamp,
} from '../format.js';

const figure = (label, value, tone = 'faint') => h('div', h(`div.small.${tone}`, label), h('div.large', value));

const related = id => id && idLink(id, 'search');

const actions = ['authorization', 'capture', 'cancellation', 'refund', 'dispute'];

const byTime = (a, b) => new Date(a.time ?? 0) - new Date(b.time ?? 0) || actions.indexOf(a.action) - actions.indexOf(b.action);

export function renderPayment(payment, current, expanded) {
  const { provider, paymentid, currency, steps, stored, complete, transactions } = payment;
  const [label, tone] = !current ? ['Last known state', 'warn'] : !complete ? ['State from what is found so far', 'warn'] : ['Current state', 'faint'];
  const sum = (name, amount) => /[1-9]/.test(amount ?? '') && [name, money(amount, currency)];
  return h('section.card.payment', { 'data-key': payment.key },
    h('div.summary',
      h('div', h('div.faint.small', `${provider} payment`), h('h2', idLink(paymentid))),
      payment.amount && figure('Amount', money(payment.amount, currency)),
      figure(label, stateBadge(payment), tone)),
    facts([
      ['Captured', money(payment.captured, currency)], sum('Refunded', payment.refunded), sum('Disputed', payment.disputed), sum('Charged back', payment.chargedback),
      ['Order', related(payment.orderid)], ['Customer', related(payment.customerid)],
      ['Endpoint', [...new Set(steps.map(step => endpointOf(step.event)))].join(', ')], ['Environment', payment.environment],
      ['Events', !expanded && h('a', { href: href('resource', { id: paymentid }) }, `Show ${count(steps.length + stored, 'event')}`)],
    ].filter(Boolean)),
    expanded && [
      transactions.length > 0 && table(['Transaction', 'Amount', 'Id', 'Time (UTC)'], transactions.toSorted(byTime).map(t =>
        [`${t.action} ${t.transactionid}`, actionBadge(t), money(t.amount, t.currency), related(t.transactionid), t.time && timestamp(t.time)])),
      steps.length > 0 && renderSteps(steps, null, paymentid),
      stored > 0 && complete && h('p.note', `The state includes ${count(stored, 'event')} that the database has and Kafka no longer does.`),
    ]);
}

export function renderResource({ steps, current: index, certain, complete }, current, expanded) {
  const last = steps[index];
  const { event } = last;
  if (event.reason) {
    return notice('warn', 'A body in the quarantine has this id, and no consumer has got it: ', event.reason, '. ', h('a', { href: recordHref(last) }, 'Show'));
  }
  const latest = name => steps.findLast(step => step.event[name])?.event[name];
  const priced = event.amount ? event : steps.findLast(step => step.event.amount)?.event;
  const [label, tone] = !current ? ['Last known status', 'warn'] : !complete ? ['Latest status found so far', 'warn']
    : !certain ? ['May not be the latest; the order is unknown', 'warn'] : [event.status ? 'Current status' : 'Latest event', 'faint'];
  return h('section.card.resource', { 'data-key': `${event.source} ${event.family} ${event.subject ?? event.id}` },
    h('div.summary',
      h('div', h('div.faint.small', `${event.provider} ${event.family}`), h('h2', event.subject ? resourceLink(event) : event.type)),
      priced && figure('Amount', money(priced.amount, priced.currency)),
      figure(label, event.status ? statusOf(event) : statusBadge(event.type.slice(event.provider.length + 1)), tone)),
    facts([
      ['Order', related(latest('orderid'))], ['Customer', related(latest('customerid') ?? latest('consumerid'))], ['Subscription', related(latest('subscriptionid'))],
      ['Endpoint', [endpointOf(event), ' ', event.environment && badge(event.environment)]], [last.timed ? 'Changed' : 'Received', ago(last.at)],
      ['Events', !expanded && h('a', { href: resourceHref(event) }, `Show ${count(steps.length, 'event')}`)],
    ]),
    expanded && renderSteps(steps, last, event.subject));
}

const renderSteps = (steps, current, owner) => [h('h3', describeOrder(steps)), h('ol.timeline', steps.map(step => renderStep(step, step === current, owner)))];

function describeOrder(steps) {
  if (steps.length === 1) return '1 event';
  if (steps.some(step => step.unknownOrder)) return `${steps.length} events. The provider does not say in which order all of them happened.`;
  if (steps.every(step => step.timed)) return `${steps.length} events, by when they happened`;
  return `${steps.length} events, by lifecycle stage. The provider does not say when they happened.`;
}

function renderStep(step, isCurrent, owner) {
  const { event } = step;
  const link = recordHref(step);
  const id = event.transactionid ?? event.subject;
  return h(isCurrent ? 'li.current' : 'li', { 'data-key': event.id, 'data-href': link },
    h('div.when.faint', timestamp(step.at), !step.timed && h('div.small', 'received')),
    h('div.what',
      h('a', { href: link }, event.type), ' ',
      originBadge(event),
      step.late && badge('arrived late', 'warn', 'A later event was published before it'),
      step.unknownOrder && badge('order unknown', 'warn'),
      step.copies && badge(`published ${step.copies + 1} times`),
      event.redacted && badge('redacted'),
      h('div.faint.small', event.action ? event.status : event.transactiontype?.toLowerCase(), id && id !== owner && [' ', related(id)]),
      step.failures?.map(failure => h('div.why', failureText(failure)))),
    h('div.status', event.action ? [amountOf(event), ' ', actionBadge(event)] : statusOf(event)));
}
