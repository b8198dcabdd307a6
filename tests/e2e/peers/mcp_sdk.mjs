// A server of the official SDK that speaks protocol version 2026-07-28 alone. PEERS holds the package.
import { createRequire } from 'node:module';

const require = createRequire(`${process.env.PEERS}/`);
const { McpServer, inputRequired } = require('@modelcontextprotocol/server');
const { serveStdio } = require('@modelcontextprotocol/server/stdio');
const ok = () => ({ content: [{ type: 'text', text: 'ok' }] });

function build() {
  const server = new McpServer({ name: 'sdk', version: '1' });
  server.registerTool('grow', { annotations: { readOnlyHint: true } }, ({ mcpReq }) => {
    if (mcpReq.requestState() !== 'later') return inputRequired({ requestState: 'later' });
    server.registerTool('grown', {}, ok);
    return ok();
  });
  return server;
}

serveStdio(build, { legacy: 'reject' });
