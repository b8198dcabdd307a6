// A scripted MCP server, on stdio or, with the argument `http`, on a loopback port that it prints.
//
// MODE   `hang` never answers, `crash` ends at once, `modern` has no handshake and puts each call off once
// GATE   a file without which the handshake does not finish
// CALLS  a file that gets each call as a line of JSON
// TOOLS  more tools, by name, which answer "ok"
// TOKEN  its secret; over HTTP, the bearer token that it demands
import fs from 'node:fs';
import http from 'node:http';
import readline from 'node:readline';

const { MODE, GATE, CALLS, TOOLS, TOKEN } = process.env;
const text = (text) => ({ content: [{ type: 'text', text }] });
const print = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const never = () => new Promise(() => setInterval(() => {}, 1000));
const readOnly = ['echo', 'env', 'stall', 'die', 'grow', 'fail'];
// Without the handshake, news goes only to a client that listens for it.
let listener;
const stream = () => ({ _meta: { 'io.modelcontextprotocol/subscriptionId': listener } });
function announce() {
  const method = 'notifications/tools/list_changed';
  if (MODE !== 'modern') print({ method });
  else if (listener !== undefined) print({ method, params: stream() });
}
const tools = {
  echo: ({ message }) => text(`Echo: ${message}`),
  save: ({ path }) => (fs.writeFileSync(path, 'saved'), text('Saved.')),
  env: () => text(JSON.stringify(process.env)),
  fail: () => ({ ...text('It went wrong.'), isError: true }),
  stall: never,
  die: () => process.exit(3),
  grow: () => ((tools.grown = () => text('Grown.')), announce(), text('ok')),
};
for (const name of TOOLS?.split(',') ?? []) tools[name] = () => text('ok');

const about = { capabilities: { tools: { listChanged: true } }, instructions: 'Echo before you save.' };
const methods = {
  initialize: async ({ protocolVersion }) => {
    while (GATE && !fs.existsSync(GATE)) await new Promise((resolve) => setTimeout(resolve, 10));
    return { ...about, protocolVersion, serverInfo: { name: 'scripted', version: '1' } };
  },
  'tools/list': () => ({
    tools: Object.keys(tools).map((name) => ({
      name,
      description: `The scripted ${name}.`,
      inputSchema: { type: 'object' },
      annotations: { readOnlyHint: readOnly.includes(name) },
    })),
  }),
  'tools/call': ({ name, arguments: values, requestState }) => {
    if (MODE === 'modern' && requestState !== 'later') return { resultType: 'input_required', requestState: 'later' };
    if (CALLS) fs.appendFileSync(CALLS, JSON.stringify({ name, arguments: values }) + '\n');
    return tools[name](values ?? {});
  },
};
if (MODE === 'modern') {
  delete methods.initialize;
  methods['server/discover'] = () => ({ ...about, supportedVersions: ['2026-07-28'] });
}
if (MODE === 'crash') {
  console.error(`The token ${TOKEN} was refused.`);
  process.exit(1);
}

async function answer({ id, method, params }) {
  if (MODE === 'hang') await never();
  if (id === undefined) return null;
  if (MODE === 'modern' && method === 'subscriptions/listen') {
    listener = id;
    return { method: 'notifications/subscriptions/acknowledged', params: { ...stream(), notifications: params.notifications } };
  }
  if (!methods[method]) return { id, error: { code: -32601, message: 'Method not found' } };
  const modern = MODE === 'modern' ? { resultType: 'complete' } : {};
  const cached = MODE === 'modern' && method !== 'tools/call' ? { ttlMs: 0, cacheScope: 'private' } : {};
  return { id, result: { ...modern, ...cached, ...(await methods[method](params)) } };
}

if (process.argv[2] === 'http') {
  const server = http.createServer(async (request, response) => {
    const { authorization, host } = request.headers;
    const metadata = `resource_metadata="http://${host}/.well-known/oauth-protected-resource"`;
    if (!authorization) return response.writeHead(401, { 'www-authenticate': `Bearer ${metadata}` }).end();
    if (authorization === 'Bearer narrow') return response.writeHead(403, { 'www-authenticate': 'Bearer error="insufficient_scope"' }).end();
    if (authorization !== `Bearer ${TOKEN}`) return response.writeHead(401).end();
    if (request.method !== 'POST') return response.writeHead(405).end();
    const reply = await answer(JSON.parse(Buffer.concat(await request.toArray())));
    if (!reply) return response.writeHead(202).end();
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ jsonrpc: '2.0', ...reply }));
  });
  server.listen(0, '127.0.0.1', () => console.log(server.address().port));
  process.stdin.on('end', process.exit).resume();
} else {
  console.log('A banner, which is not JSON.');
  readline.createInterface({ input: process.stdin }).on('line', async (line) => {
    const reply = await answer(JSON.parse(line));
    if (reply) print(reply);
  });
}
