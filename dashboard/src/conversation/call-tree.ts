import type { Moment } from '../../../collector/src/story/moments';
import { isSend, isSettled } from '../api/protocol';
import type { Call } from '../api/types';

/** A call, with its place among the moments and the calls that were made while serving it. */
export interface CallNode {
  call: Call;
  /** Indexes of its own moments, and of the polls and pushes of its task. */
  moments: number[];
  start: number;
  /** Where its answer was in, which for work in the background is after its reply. */
  end: number;
  children: CallNode[];
}

/** By call id, in the order in which they began. */
export function callTreeOf(moments: Moment[]): Map<string, CallNode> {
  const nodes = new Map<string, CallNode>();
  const latestOfTask = new Map<string | null, CallNode>();
  const answered = new Set<CallNode>();
  for (const [index, { call, kind, states }] of moments.entries()) {
    if (!call) continue;
    const polled = kind === 'routine' && call.taskId !== null && latestOfTask.get(call.taskId);
    if (polled) {
      polled.moments.push(index);
      continue;
    }
    let node = nodes.get(call.id);
    if (!node) {
      node = { call, moments: [], start: index, end: index, children: [] };
      if (call.parentId !== null) nodes.get(call.parentId)?.children.push(node);
      nodes.set(call.id, node);
      if (isSend(call.method)) latestOfTask.set(call.taskId, node);
    }
    node.moments.push(index);
    if (!answered.has(node)) node.end = index;
    if (kind !== 'request' && (states.some(isSettled) || (kind === 'reply' && call.error))) answered.add(node);
  }
  return nodes;
}

/** The given calls, and all that were made while serving them. */
export function withDescendants(nodes: CallNode[]): CallNode[] {
  const all = [...nodes];
  // Not recursion: a runaway chain can be thousands deep.
  for (const node of all) for (const child of node.children) all.push(child);
  return all;
}
