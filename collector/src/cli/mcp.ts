import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { createMcpServer } from '../mcp/server.js';
import type { Invocation } from './add-command.js';
import { describeInstallation } from './installation.js';

/** Runs until its input ends. The collector need not be up until a tool is called. */
export async function mcp({ client }: Invocation<object>): Promise<void> {
  await createMcpServer(client, describeInstallation().version).connect(new StdioServerTransport());
}
