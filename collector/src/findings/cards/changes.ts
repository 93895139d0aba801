import { isObject } from '#sdk/wire/json';
import { compareText, unique } from '../../model/collections.js';

export interface Change {
  path: string;
  /** As JSON. Null where the field was absent. */
  before: string | null;
  after: string | null;
}

const MAX_CHANGES = 100;
/** Far more than a card needs. Whatever lies deeper is compared as a whole. */
const MAX_DEPTH = 12;

/** The order of keys means nothing: protobuf writes a map's in any order. */
export function canonicalJson(value: unknown): string {
  const sorted = (_: string, member: unknown): unknown =>
    isObject(member) ? Object.fromEntries(Object.entries(member).sort(([a], [b]) => compareText(a, b))) : member;
  return JSON.stringify(value, sorted);
}

export function compareCards(before: unknown, after: unknown): Change[] {
  return compare(before, after, '', 0).slice(0, MAX_CHANGES);
}

function compare(before: unknown, after: unknown, path: string, depth: number): Change[] {
  const members = depth < MAX_DEPTH ? pairMembers(before, after) : undefined;
  if (members) return members.flatMap(([step, was, is]) => compare(was, is, path + step, depth + 1));
  const [was = null, is = null] = [before, after].map((value) => (value === undefined ? null : canonicalJson(value)));
  return was === is ? [] : [{ path: path.replace(/^\./, ''), before: was, after: is }];
}

function pairMembers(before: unknown, after: unknown): [step: string, before: unknown, after: unknown][] | undefined {
  const [was, is] = [membersOf(before, after), membersOf(after, before)];
  return was && is && unique([...was.keys(), ...is.keys()]).map((step) => [step, was.get(step), is.get(step)]);
}

/** Skills are matched by id, so that a new one does not show as a change to all that follow it. */
function membersOf(value: unknown, counterpart: unknown): Map<string, unknown> | undefined {
  if (isObject(value) && isObject(counterpart)) {
    return new Map(Object.entries(value).map(([key, member]) => [`.${key}`, member]));
  }
  if (!Array.isArray(value) || !Array.isArray(counterpart)) return undefined;
  const byId = hasIds(value) && hasIds(counterpart);
  return new Map(value.map((item, index) => [`[${byId ? item.id : index}]`, item]));
}

function hasIds(list: unknown[]): boolean {
  const ids = list.map((item) => (isObject(item) && typeof item.id === 'string' ? item.id : null));
  return unique(ids).length === list.length;
}
