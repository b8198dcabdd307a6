// The official SDK from the folder NPM_PEERS, on a stream that holds all it reads against the schema.
// Run by itself, it is an editor that passes a test's lines through the SDK to the command in its arguments.
import { spawn } from 'node:child_process';
import { createRequire } from 'node:module';
import { createInterface } from 'node:readline';
import { Readable, Writable } from 'node:stream';

const require = createRequire(`${process.env.NPM_PEERS}/`);
export const acp = await import(`${process.env.NPM_PEERS}/node_modules/@agentclientprotocol/sdk/dist/v1/stable/acp.js`);
const schema = require('@agentclientprotocol/sdk/schema/v1/schema.json');
const ajv = new (require('ajv/dist/2020'))({ strict: false, validateFormats: false }).addSchema(schema, 'acp');

function check(method, isAnswer, value) {
  const name = Object.keys(schema.$defs).find((it) => schema.$defs[it]['x-method'] === method && it.endsWith('Response') === isAnswer);
  if (!ajv.validate(`acp#/$defs/${name}`, value)) {
    console.error(`Not a ${name}: ${JSON.stringify(value)}\n${ajv.errorsText()}`);
    process.exit(1);
  }
}

export function checked(output, input) {
  const stream = acp.ndJsonStream(Writable.toWeb(output), Readable.toWeb(input));
  const asked = new Map();
  const watch = (look) => new TransformStream({ transform: (message, next) => (look(message), next.enqueue(message)) });
  const outgoing = watch(({ id, method }) => method && asked.set(id, method));
  outgoing.readable.pipeTo(stream.writable).catch(() => {});
  const incoming = watch(({ id, method, params, result }) => (method ? check(method, false, params) : result && check(asked.get(id), true, result)));
  return { writable: outgoing.writable, readable: stream.readable.pipeThrough(incoming) };
}

if (process.argv[1] === import.meta.filename) {
  const child = spawn(process.argv[2], process.argv.slice(3), { stdio: ['pipe', 'pipe', 'inherit'] });
  const send = (message) => console.log(JSON.stringify(message));
  const waiting = [];
  const ask = (method, params) => new Promise((done) => send({ id: waiting.push(done) - 1, method, params }));
  await acp
    .client({ name: 'test' })
    .onNotification('session/update', ({ params }) => send({ method: 'session/update', params }))
    .onRequest('session/request_permission', ({ params }) => ask('session/request_permission', params))
    .connectWith(checked(child.stdin, child.stdout), async (agent) => {
      for await (const line of createInterface({ input: process.stdin })) {
        const { id, method, params, result } = JSON.parse(line);
        // The SDK may hand over an answer before the updates that preceded it.
        const answer = (fields) => setImmediate(send, { id, ...fields });
        if (!method) waiting[id](result);
        else if (id === undefined) agent.notify(method, params);
        else agent.request(method, params).then((result) => answer({ result }), ({ code, message }) => answer({ error: { code, message } }));
      }
    });
  child.stdin.end();
}
