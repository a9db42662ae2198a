// Keeps each payment's status, behind `hookbus forward`. Usage: WEBHOOK_SECRET=… node service.js PORT
const { createServer } = require("node:http");
const { HTTP } = require("cloudevents");
const { Webhook } = require("standardwebhooks");

const webhook = new Webhook(process.env.WEBHOOK_SECRET);
const statuses = new Map(); // Your database.

function handle(event) {
  if (event.stale || !event.status) return; // A later event has already set the status.
  // Where the order is unknown, only the provider can say which status is current.
  statuses.set(event.subject, event.unknownorder ? "ASK_PROVIDER" : event.status);
  console.log(event.subject, statuses.get(event.subject), event.amount, event.currency); // The amount is exact text.
}

createServer((request, response) => {
  const chunks = [];
  request.on("data", (chunk) => chunks.push(chunk)).on("end", () => {
    const body = Buffer.concat(chunks).toString();
    try {
      webhook.verify(body, request.headers);
    } catch {
      return response.writeHead(401).end();
    }
    handle(HTTP.toEvent({ headers: request.headers, body }));
    response.writeHead(204).end(); // Only after the work is done.
  });
}).listen(Number(process.argv[2]), "127.0.0.1");
