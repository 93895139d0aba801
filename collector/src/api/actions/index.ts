/** What the API can change. These run on the thread that writes. */

import { addSilence, deleteRule, expireSilence, forgetAgent, saveRule, testChannel } from './alerts.js';
import { deleteConversation, setPinned } from './conversations.js';
import type { Desk, Outcome } from './desk.js';
import { breakDeadlock, setMuted } from './findings.js';

const ACTIONS = {
  setMuted,
  breakDeadlock,
  saveRule,
  deleteRule,
  addSilence,
  expireSilence,
  testChannel,
  forgetAgent,
  setPinned,
  deleteConversation,
};

export type ActionName = keyof typeof ACTIONS;
export type ActionArguments<Name extends ActionName> =
  Parameters<(typeof ACTIONS)[Name]> extends [Desk, ...infer Rest] ? Rest : never;
export type ActionResult<Name extends ActionName> = Extract<
  Awaited<ReturnType<(typeof ACTIONS)[Name]>>,
  { result: unknown }
>['result'];

export function runAction(desk: Desk, name: ActionName, args: unknown[]): Promise<Outcome> {
  return (ACTIONS[name] as (desk: Desk, ...args: unknown[]) => Promise<Outcome>)(desk, ...args);
}
