import { quote } from '../conversation/curl';

const DEFAULT_ENDPOINT = 'http://127.0.0.1:4318';

const word = (text: string) => (/^[\w@%+:,./-]+$/.test(text) ? text : quote(text));

/** `program` is already a piece of shell. A flag without a value is left out. */
export function replayCommand(program: string, endpoint: string, id: string, flags: Record<string, string>): string {
  const all = Object.entries({ ...flags, endpoint: endpoint === DEFAULT_ENDPOINT ? '' : endpoint });
  return [
    program,
    'replay',
    word(id),
    ...all.flatMap(([name, value]) => (value ? `--${name} ${word(value)}` : [])),
  ].join(' ');
}
