// A scripted ACP agent. Each line of a message is one thing to do: see `acts`.
// Its argument is the folder for its log. MODE is `forgetful`, `signed-out`, `mute` or `crash`.
// With NPM_PEERS it speaks through the official SDK, and holds what it hears against the schema.
import { execSync } from 'node:child_process';
import { appendFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { createInterface } from 'node:readline';

const { MODE, NPM_PEERS } = process.env;
const log = resolve(process.argv[2], 'log.jsonl');
let client, sessionId, onCancel, calls = 0;
const tell = (sessionUpdate, fields) => client.notify('session/update', { sessionId, update: { sessionUpdate, ...fields } });
const say = (text) => tell('agent_message_chunk', { content: { type: 'text', text } });

async function call(fields, work, asks) {
  const toolCallId = `call-${calls++}`;
  await tell('tool_call', { toolCallId, status: 'pending', ...fields });
  let [status, text] = ['completed', ''];
  try {
    const options = ['allow_always', 'allow_once', 'reject_once'].map((kind) => ({ optionId: `id-${kind}`, name: kind, kind }));
    const answer = asks && (await client.request('session/request_permission', { sessionId, toolCall: { toolCallId }, options }));
    if (asks && answer.outcome.optionId !== 'id-allow_once') throw new Error('refused');
    text = String((await work()) ?? '');
  } catch (error) {
    [status, text] = ['failed', error.message];
  }
  await tell('tool_call_update', { toolCallId, status, content: [{ type: 'content', content: { type: 'text', text } }] });
}

const run = (command, asks) => call({ title: command, kind: 'execute', rawInput: { command } }, () => execSync(command, { stdio: 'pipe' }), asks);
const acts = {
  say,
  tell: (text) => tell('agent_message_chunk', { messageId: text, content: { type: 'text', text } }),
  think: (text) => tell('agent_thought_chunk', { content: { type: 'text', text } }),
  plan: (content) => tell('plan', { entries: [{ content, priority: 'high', status: 'in_progress' }] }),
  write: (path) => call({ title: 'Write', kind: 'edit', locations: [{ path: resolve(path) }] }, () => writeFileSync(path, 'by the guest\n')),
  run: (command) => run(command, false),
  ask: (command) => run(command, true),
  unreported: (path) => writeFileSync(path, 'unreported\n'),
  die: (path) => call({ title: 'Write', kind: 'edit' }, () => (writeFileSync(path, 'half\n'), console.error('out of memory'), process.exit(3))),
  wait: () => new Promise((done) => (onCancel = done)),
  hang: () => new Promise(() => {}),
  pause: (milliseconds) => new Promise((done) => setTimeout(done, Number(milliseconds))),
};

const methods = {
  initialize() {
    if (MODE === 'crash') console.error('no such module'), process.exit(1);
    if (MODE === 'mute') return new Promise(() => {});
    const agentCapabilities = { loadSession: MODE !== 'forgetful', promptCapabilities: { image: true } };
    return { protocolVersion: 1, agentCapabilities, agentInfo: { name: 'scripted', version: '1.0' } };
  },
  'session/new'() {
    if (MODE === 'signed-out') throw Object.assign(new Error('Authentication required'), { code: -32000 });
    return { sessionId: (sessionId = crypto.randomUUID()) };
  },
  async 'session/load'(params) {
    if (!existsSync(log) || !readFileSync(log, 'utf8').includes('session/prompt')) throw new Error('no such session');
    sessionId = params.sessionId;
    await say('A replay.');
    return {};
  },
  'session/set_config_option': () => ({ configOptions: [] }),
  'session/cancel': () => onCancel?.('cancelled'),
  async 'session/prompt'({ prompt }) {
    for (const line of prompt.find((block) => !block.text.includes('<transcript>')).text.split(/\n| ; /)) {
      const [, act, rest] = line.match(/(\S*) ?(.*)/);
      if ((await acts[act]?.(rest)) === 'cancelled') return { stopReason: 'cancelled' };
    }
    return { stopReason: 'end_turn' };
  },
};

async function hear(method, params) {
  const answer = methods[method](params);
  appendFileSync(log, JSON.stringify({ method, params }) + '\n');
  return answer;
}

if (NPM_PEERS) {
  const { acp, checked } = await import('./acp_sdk.mjs');
  const app = acp.agent({ name: 'scripted' });
  for (const method of Object.keys(methods)) {
    app[method === 'session/cancel' ? 'onNotification' : 'onRequest'](method, (context) => ((client = context.client), hear(method, context.params)));
  }
  app.connect(checked(process.stdout, process.stdin));
} else {
  const send = (message) => new Promise((done) => process.stdout.write(JSON.stringify({ jsonrpc: '2.0', ...message }) + '\n', done));
  const waiting = [];
  client = {
    notify: (method, params) => send({ method, params }),
    request: (method, params) => new Promise((done) => send({ id: waiting.push(done) - 1, method, params })),
  };
  console.log('A banner, which is no message.');
  for await (const line of createInterface({ input: process.stdin })) {
    const { id, method, params, result } = JSON.parse(line);
    if (!method) waiting[id](result);
    else hear(method, params).then((result) => id && send({ id, result }), ({ code = -32603, message }) => send({ id, error: { code, message } }));
  }
}
