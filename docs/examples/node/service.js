// Keeps each payment's status, behind `hookbus forward`. Usage: WEBHOOK_SECRET=… node service.js PORT
const express = require("express");
const { Webhook } = require("standardwebhooks");

const webhook = new Webhook(process.env.WEBHOOK_SECRET);
const statuses = new Map(); // Your database.

function handle(event) {
  if (event.stale || !event.status) return; // A later event has already set the status.
  // Where the order is unknown, only the provider can say which status is current.
  statuses.set(event.subject, event.unknownorder ? "ASK_PROVIDER" : event.status);
  console.log(event.subject, statuses.get(event.subject), event.amount, event.currency); // The amount is exact text.
}

function verify(request, _response, body) {
  try {
    webhook.verify(body, request.headers);
  } catch (error) {
    throw Object.assign(error, { status: 401 });
  }
}

const app = express();
// Without this type, Express leaves the body unread.
app.use(express.json({ type: "application/cloudevents+json", limit: "1mb", verify }));
app.post("/", (request, response) => {
  if (!request.body) return response.sendStatus(401); // It was not read, and so not verified.
  handle(request.body);
  response.sendStatus(204); // Only after the work is done.
});
app.listen(Number(process.argv[2]), "127.0.0.1");
