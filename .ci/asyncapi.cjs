// Validates an AsyncAPI document with the official parser.
const { Parser } = require('@asyncapi/parser');

new Parser().parse(require('node:fs').readFileSync(process.argv[2], 'utf8')).then(({ document, diagnostics }) => {
  const faults = diagnostics.filter(({ severity }) => severity === 0);
  for (const { path, message } of faults) console.error(`${path.join('.')}: ${message}`);
  if (!document || faults.length) process.exit(1);
  console.log(`${document.channels().length} channels and ${document.messages().length} messages are valid`);
});
