import type { Channel, Notice, NoticedAlert } from './channel.js';
import { alertsPage, alertsToShow, factsOf, headingOf, leftOut, linkOf, thoseThatFit } from './digest.js';
import { post } from './post.js';

/** Both are for a whole message: discord/discord-api-docs, developers/resources/message.mdx */
const MAX_EMBEDS = 10;
const MAX_EMBED_CHARACTERS = 6000;

const COLOURS = { critical: 0xd92d20, error: 0xd92d20, warning: 0xf79009, info: 0x2e90fa, resolved: 0x12b76a };

/** Headings, lists and quotes need the start of a line, which agent text never has. */
const escapeOne = (character: string): string => ('\\*_~`|[]<>@:'.includes(character) ? `\\${character}` : character);

export function discordChannel({ url }: { url: string }, timeoutMs: number): Channel {
  // Discord blocks a sender that goes on using a deleted webhook.
  let isDeleted = false;
  const onStatus = (status: number): void => {
    isDeleted = status === 404;
  };
  // Otherwise Discord answers before it has saved the message, and reports no failure.
  const adjustUrl = ({ searchParams }: URL): void => searchParams.set('wait', 'true');
  return {
    async send(notice, stop) {
      if (isDeleted && notice.reason !== 'test')
        return { outcome: 'refused', reason: 'The webhook was not found (HTTP 404). Send a test to try it again' };
      return post({ url, adjustUrl, onStatus, json: JSON.stringify(messageOf(notice)) }, stop, timeoutMs);
    },
  };
}

function messageOf(notice: Notice): object {
  const all = alertsToShow(notice).map((alert) => embedOf(notice, alert));
  const sizeOf = ({ title, description }: Embed): number => title.length + description.length;
  const embeds = thoseThatFit(all, MAX_EMBEDS, MAX_EMBED_CHARACTERS, sizeOf);
  return {
    ...(all.length > embeds.length && { content: `${leftOut(all.length - embeds.length)}: <${alertsPage(notice)}>` }),
    embeds,
    allowed_mentions: { parse: [] },
  };
}

interface Embed {
  title: string;
  url: string;
  description: string;
  color: number;
}

function embedOf(notice: Notice, alert: NoticedAlert): Embed {
  const facts = factsOf(alert, escapeOne).map(([label, text]) => `**${label}:** ${text}`);
  return {
    title: headingOf(notice, alert, escapeOne),
    url: distinctLink(linkOf(notice, alert), alert),
    description: facts.join('\n'),
    color: COLOURS[alert.status === 'resolved' ? 'resolved' : alert.severity],
  };
}

/** Of the embeds that share an address, Discord shows only the first. */
function distinctLink(link: string, { fingerprint }: NoticedAlert): string {
  return link.includes('#') ? link : `${link}#${fingerprint}`;
}
