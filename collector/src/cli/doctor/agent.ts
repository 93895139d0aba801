/** Does what a caller would do with an agent's URL, short of sending a message. */

import { type Card, decodeCard } from '#sdk/wire/card';
import { attempt, isObject, type JsonObject } from '#sdk/wire/json';
import { problemsOf } from '../../api/queries/cards.js';
import { parseAddress, shown } from '../../findings/cards/addresses.js';
import { protocolVersionOf } from '../../findings/cards/fields.js';
import { describeScheme, schemesOf } from '../../findings/cards/schemes.js';
import { listOf, quote } from '../../findings/wording.js';
import { plural } from '../../format/quantities.js';
import { unique } from '../../model/collections.js';
import { UsageError } from '../configuration.js';
import { type Answer, Dialler } from './dialler.js';
import { tryEndpoint } from './probe.js';
import type { Result } from './result.js';

const CARD_PATH = '/.well-known/agent-card.json';
const OLD_CARD_PATH = '/.well-known/agent.json';
const MOST_ENDPOINTS = 20;

export async function examineAgent(
  address: string,
  options: { otherHosts: boolean; headers: string[] },
): Promise<Result[]> {
  const url = parseAddress(address);
  if (!url || !/^https?:$/.test(url.protocol))
    throw new UsageError("The agent's URL must be such as http://127.0.0.1:9999");
  if (url.username || url.password) throw new UsageError('The URL may hold no password. Use --header');
  const dialler = new Dialler(url, options.otherHosts, options.headers.map(parseHeader));
  const found = await findCard(dialler, url);
  if ('level' in found) return [found];

  const { card, json, from, remarks } = found;
  const problems = problemsOf(json, card, from);
  const schemes = unique(schemesOf(json).map(describeScheme));
  const version = card.version ? ` ${shown(card.version)}` : '';
  const { endpoints } = card;
  const results: (Result | false)[] = [
    { name: 'card', level: 'ok', message: `${shown(card.name)}${version}, at ${shown(from.origin + from.pathname)}` },
    ...remarks,
    ...problems.map((problem) => ({ name: 'contents', ...problem })),
    problems.length === 0 && {
      name: 'contents',
      level: 'ok',
      message: `It has all that A2A ${shown(protocolVersionOf(json, card))} requires.`,
    },
    schemes.length > 0 && { name: 'access', level: 'note', message: `Callers need ${schemes.join(' or ')}.` },
    endpoints.length === 0 && {
      ...{ name: 'address', level: 'error', message: 'The card gives no address to call.' },
      fix: 'Set url in A2A 0.3, or supportedInterfaces in 1.0.',
    },
    ...(await Promise.all(
      endpoints.slice(0, MOST_ENDPOINTS).map((one) => tryEndpoint(dialler, one, schemes.length > 0)),
    )),
    endpoints.length > MOST_ENDPOINTS && {
      ...{ name: 'address', level: 'note' },
      message: `Not tried: ${plural(endpoints.length - MOST_ENDPOINTS, 'further endpoint')}.`,
    },
  ];
  return results.filter((result) => result !== false);
}

function parseHeader(text: string): [string, string] {
  const [, name = '', value = ''] = /^([^:]+):(.*)$/s.exec(text) ?? [];
  // The value may be a secret, so it is not repeated.
  if (!attempt(() => new Headers([[name, value]]))) throw new UsageError('--header must be written "Name: value"');
  return [name, value];
}

interface Found {
  card: Card;
  json: JsonObject;
  from: URL;
  remarks: Result[];
}

async function findCard(dialler: Dialler, url: URL): Promise<Found | Result> {
  const mount = url.pathname.replace(/\/+$/, '');
  const paths = mount.endsWith('.json')
    ? [mount]
    : unique([mount, ''].flatMap((base) => [base + CARD_PATH, base + OLD_CARD_PATH]));
  const error = (message: string, fix: string): Result => ({ name: 'card', level: 'error', message, fix });
  const misses: Answer[] = [];
  for (const pathname of paths) {
    const answer = await dialler.request(Object.assign(new URL(url), { pathname }), {
      headers: { 'a2a-version': '1.0' },
    });
    if (answer.kind === 'failed') {
      return error(
        `Cannot fetch a card from ${url.origin}: ${answer.reason}.`,
        'Start the agent, or correct its scheme, host and port.',
      );
    }
    if (answer.kind === 'other host') {
      return error(`The card redirects to another host, ${shown(answer.url.origin)}.`, 'Follow it with --other-hosts.');
    }
    const card = answer.status === 200 ? decodeCard(answer.json) : undefined;
    if (card && isObject(answer.json))
      return { card, json: answer.json, from: answer.url, remarks: remarksOn(pathname, paths) };
    misses.push(answer);
  }
  const telling = misses.find(({ status }) => status !== 404) ?? (misses[0] as Answer);
  const got = `${shown(telling.url.origin + telling.url.pathname)} gave ${describeMiss(telling)}`;
  if (telling.status === 401 || telling.status === 403) {
    return error(
      `${got}.`,
      'Callers read the card to learn how to authenticate, so serve it to all. Or pass --header.',
    );
  }
  const others =
    paths.length > 1
      ? `, and there is no card at ${listOf(misses.flatMap((miss, index) => (miss === telling ? [] : (paths[index] as string))))}`
      : '';
  return error(
    `${got}${others}.`,
    `Serve the card as JSON at ${CARD_PATH}, ahead of any catch-all route, or give its full address.`,
  );
}

function remarksOn(path: string, paths: string[]): Result[] {
  if (path === paths[0]) return [];
  if (path.endsWith(OLD_CARD_PATH)) {
    const message = 'It is served only under the old name, which callers on A2A 0.3 and later do not ask for.';
    return [{ name: 'card', level: 'warning', message, fix: `Serve it at ${CARD_PATH} too.` }];
  }
  return [{ name: 'card', level: 'note', message: `There is none at ${paths[0]}, so give callers the address above.` }];
}

function describeMiss({ status, text, json }: Answer): string {
  if (status !== 200) return `HTTP ${status}`;
  if (json !== undefined) return 'JSON that is no agent card (a card has a name, and capabilities or skills)';
  if (text.trimStart().startsWith('<')) return 'an HTML page';
  return text ? `a reply that is not JSON, ${quote(text, 60)}` : 'an empty reply';
}
