import type { Target } from './post.js';

/** The collector's request to abort a wait. */
export interface Command {
  id: string;
  spanId: string;
  taskId?: string;
  message: string;
}

/**
 * The commands that the collector lists for an instance: none, if it cannot be asked.
 * It runs in the delivery thread, so it may use only its arguments.
 */
export async function fetchCommands(load: NodeJS.Require, target: Target, instanceId: string): Promise<Command[]> {
  const timeoutMs = 5000;
  const maxReplyLength = 1024 * 1024;
  try {
    const http: typeof import('node:http') = load(target.endpoint.startsWith('https:') ? 'node:https' : 'node:http');
    const headers = target.token ? { authorization: `Bearer ${target.token}` } : {};
    const url = `${target.endpoint}/api/v1/instances/${instanceId}/commands`;
    const response = await new Promise<import('node:http').IncomingMessage>((resolve, reject) => {
      http.get(url, { headers, signal: AbortSignal.timeout(timeoutMs) }, resolve).on('error', reject);
    });
    let text = '';
    for await (const piece of response.setEncoding('utf8')) {
      text += piece;
      if (text.length > maxReplyLength) return [];
    }
    const items: (Command & { kind: string })[] = response.statusCode === 200 ? JSON.parse(text).items : [];
    return items.filter(
      (item) => item?.kind === 'abort' && [item.id, item.spanId, item.message].every((v) => typeof v === 'string'),
    );
  } catch {
    return [];
  }
}
