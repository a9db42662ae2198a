"""Usage: consume.py BROKERS GROUP TOPIC..."""

import sys
from collections.abc import Iterator

from cloudevents.core.base import BaseCloudEvent
from cloudevents.core.bindings.kafka import KafkaMessage, from_structured_event
from confluent_kafka import Consumer, KafkaException


def events(brokers: str, group: str, *topics: str) -> Iterator[BaseCloudEvent]:
    consumer = Consumer({"bootstrap.servers": brokers, "group.id": group,
                         "auto.offset.reset": "earliest", "enable.auto.commit": False})
    consumer.subscribe(list(topics))
    try:
        while True:
            if (record := consumer.poll(1)) is None:
                continue
            if record.error():
                raise KafkaException(record.error())
            yield from_structured_event(KafkaMessage({}, record.key(), record.value() or b""))
            consumer.commit(message=record, asynchronous=False)  # Only after the work is done.
    finally:
        consumer.close()


if __name__ == "__main__":
    for event in events(*sys.argv[1:]):
        # For money, use Decimal(event.get_extension("amount")): the SDK reads the numbers in data as floats.
        print(event.get_id(), event.get_type(), event.get_extension("timesource"), flush=True)
