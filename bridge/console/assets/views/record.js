// What exactly does this record hold?

import { get } from '../api.js';
import { h } from '../dom.js';
import { actionBadge, amountOf, badge, card, endpointOf, facts, failureText, loading, notice, originBadge, resourceLink, statusOf, timestamp } from '../format.js';

const maxHighlighted = 100_000;

export class Record {
  title = 'Record';

  constructor({ topic, partition, offset }) {
    this.place = { topic, partition, offset };
  }

  async poll(signal) {
    this.record = await get('record', this.place, signal);
    this.title = this.record.event?.type ?? this.title;
    return Infinity;
  }

  select() {
    getSelection().selectAllChildren(document.querySelector('pre.envelope'));
  }

  render() {
    const { record } = this;
    if (!record) return loading();
    const event = record.event ?? {};
    return [
      h('div.heading', h('h1', event.type ?? 'Not a hookbus envelope', ' ', originBadge(event), event.redacted && badge('redacted')), event.subject && h('span', 'All events of ', resourceLink(event))),
      record.failures?.map(failure => notice('bad', failureText(failure))),
      record.redeliveredTo && notice('warn', `This is a copy, redelivered to group ${record.redeliveredTo}.`),
      event.reason && notice('warn', `Quarantined: ${event.reason}.`),
      h('section.card', facts([
        ['What it did', event.action && actionBadge(event)], ['Amount', amountOf(event)], ['Status in this event', event.status && statusOf(event)],
        ['Endpoint', event.source && endpointOf(event)],
        ['Published (UTC)', timestamp(record.published)], ['Topic', record.topic], ['Partition', `${record.partition}`], ['Offset', `${record.offset}`],
        ['Trace', record.traceparent],
      ])),
      record.body && card('Body as received', null, h('pre.body', record.body)),
      card(record.event ? 'Envelope' : 'Value', h('button.quiet', { 'data-action': 'select' }, 'Select all'), h('pre.envelope', highlight(record.envelope))),
    ];
  }
}

// highlight marks the names in JSON text without parsing it, which would round long numbers.
function highlight(text) {
  if (text.length > maxHighlighted) return text;
  return text.split(/^( +"(?:[^"\\\n]|\\.)*")(?=: )/m).map((part, i) => i % 2 ? h('span.key', part) : part);
}
