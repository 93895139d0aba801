import { randomUUID } from 'node:crypto';
import { StreamResponse, type TaskStatus } from '@a2a-js/sdk';
import express from 'express';
import { isRunning } from './messages.js';

const TIMEOUT_MS = 30_000;

/** A webhook for push notifications. Each task gets a token of its own, which both routes and authenticates them. */
export function createInbox() {
  const waiting = new Map<string, (status: TaskStatus) => void>();

  const router = express.Router().post('/', express.json({ type: ['json', '+json'] }), (req, res) => {
    const settle = waiting.get(req.get('x-a2a-notification-token') ?? '');
    if (!settle) return void res.sendStatus(401);
    const { payload } = StreamResponse.fromJSON(req.body ?? {});
    const status = payload?.$case === 'task' || payload?.$case === 'statusUpdate' ? payload.value.status : undefined;
    res.sendStatus(204);
    if (status && !isRunning(status)) settle(status);
  });

  /** Runs `send` with a fresh token, and waits for the push that says how the task ended. */
  async function outcomeOf(send: (token: string) => Promise<unknown>): Promise<TaskStatus> {
    const token = randomUUID();
    let timer: NodeJS.Timeout | undefined;
    // Listen before sending: the first push can overtake the reply.
    const outcome = new Promise<TaskStatus>((resolve, reject) => {
      waiting.set(token, resolve);
      timer = setTimeout(() => reject(new Error(`No push notification within ${TIMEOUT_MS / 1000} s`)), TIMEOUT_MS);
    });
    try {
      return (await Promise.all([outcome, send(token)]))[0];
    } finally {
      clearTimeout(timer);
      waiting.delete(token);
    }
  }

  return { router, outcomeOf };
}
