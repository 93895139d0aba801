import type { Channel, Notice, NoticedAlert } from './channel.js';
import { alertsPage, alertsToShow, factsOf, headingOf, headlineOf, leftOut, linkOf, thoseThatFit } from './digest.js';
import { post } from './post.js';

/** https://api.slack.com/docs/rate-limits */
const GAP_MS = 1000;
/** Each takes three of a message's 50 blocks. */
const MAX_ALERTS = 10;
/** Slack has been seen to refuse blocks of about 13,000 characters: https://github.com/slackapi/bolt-js/issues/2509 */
const MAX_BLOCKS_BYTES = 12_000;

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };
const escapeOne = (character: string): string => ENTITIES[character] ?? character;

export function slackChannel({ url }: { url: string }, timeoutMs: number): Channel {
  return {
    gapMs: GAP_MS,
    send: async (notice, stop) => post({ url, json: JSON.stringify(messageOf(notice)) }, stop, timeoutMs),
  };
}

function messageOf(notice: Notice): object {
  const all = alertsToShow(notice).map((alert) => blocksOf(notice, alert));
  const shown = thoseThatFit(all, MAX_ALERTS, MAX_BLOCKS_BYTES, (blocks) => Buffer.byteLength(JSON.stringify(blocks)));
  const rest = all.length > shown.length ? [linkBlock(alertsPage(notice), leftOut(all.length - shown.length))] : [];
  return {
    // Beside blocks, this is shown only in notifications.
    text: headlineOf(notice, escapeOne),
    mrkdwn: false,
    unfurl_links: false,
    unfurl_media: false,
    blocks: [...shown.flat(), ...rest],
  };
}

/** Slack's markup has no escape for `*`, `_` or a backtick, so agent text goes only where there is no markup. */
function blocksOf(notice: Notice, alert: NoticedAlert): object[] {
  const plain = (text: string): object => ({ type: 'plain_text', text, emoji: false });
  const facts = factsOf(alert, escapeOne).map(([label, text]) => `${label}: ${text}`);
  return [
    { type: 'header', text: plain(headingOf(notice, alert, escapeOne)) },
    { type: 'section', text: plain(facts.join('\n')) },
    linkBlock(linkOf(notice, alert), 'Open in a2ascope'),
  ];
}

function linkBlock(link: string, label: string): object {
  const target = link.replace(/[|<>]/g, encodeURIComponent).replaceAll('&', '&amp;');
  return { type: 'context', elements: [{ type: 'mrkdwn', text: `<${target}|${label}>`, verbatim: true }] };
}
