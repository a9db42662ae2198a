// Usage: node consume.js BROKERS GROUP TOPIC...
const { Kafka: binding } = require("cloudevents");
const { Kafka } = require("kafkajs");

async function main(brokers, groupId, ...topics) {
  const consumer = new Kafka({ brokers: brokers.split(",") }).consumer({ groupId });
  await consumer.connect();
  await consumer.subscribe({ topics, fromBeginning: true });
  await consumer.run({
    // KafkaJS commits a message only after this has returned.
    eachMessage: async ({ message }) => {
      // It gives Buffers, and the SDK needs strings.
      const headers = Object.fromEntries(Object.entries(message.headers).map(([name, value]) => [name, String(value)]));
      const event = binding.toEvent({ headers, key: String(message.key), value: String(message.value) });
      console.log(event.id, event.type, event.timesource);
    },
  });
}

main(...process.argv.slice(2));
