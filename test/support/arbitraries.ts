/** Generated input that is nearly what the parsers expect. */

import fc from 'fast-check';
import { wireRecordings } from './recordings.js';

export const oneOf = (words: string) => fc.constantFrom(...words.split(/\s+/));

export const secretPiece = fc.oneof(
  oneOf(`token password api_key pageToken Authorization cookie: Bearer Basic = : " ' \\ \\" \\n ? & # @ / , . - key code
    https:// sk- eyJ AKIA ghp_ abc123 512 true A1B2C3D4E5F6G7H8 a1b2c3d4e5f6g7h8i9j0 é 京 😀 hooks.slack.com/services/`),
  fc.constantFrom(' ', '\n', '\u3000', `-----BEGIN PRIVATE ${'KEY'}-----`, '-----END KEY-----'),
);
export const prose = fc.string({ unit: secretPiece, maxLength: 14, size: 'max' });
export const options = fc.record({ content: fc.boolean(), maxContentBytes: fc.nat(60) }, { requiredKeys: [] });

export const bodies = wireRecordings()
  .flatMap(({ exchanges }) => exchanges)
  .flatMap(({ request, response }) => [
    request.body,
    response?.body,
    ...(response?.sse?.match(/(?<=^data: ).*/gm) ?? []).map((data) => JSON.parse(data)),
  ])
  .filter((body) => typeof body === 'object' && body !== null);

export const key =
  oneOf(`id taskId task_id contextId sessionId messageId status state message task result params error code
  parts content text data file raw bytes url artifact artifacts history role kind type name final append index method
  jsonrpc configuration blocking metadata token tenant skills supportedInterfaces reason`);
const leaf = fc.oneof(
  fc.constantFrom('', true, false, 2, -32001, 0.5),
  oneOf('task text data agent working SendMessage tasks/get message/send aGk= data:,abc'),
  prose,
);
export const stray = fc.anything({ key, values: [leaf], maxDepth: 2, maxKeys: 4 });

/** One of the originals, in which some fields are gone, replaced or added. */
export const damage = (originals: object[], keys: fc.Arbitrary<string>, values: fc.Arbitrary<unknown>) =>
  fc
    .tuple(
      fc.constantFrom(...originals),
      fc.array(fc.tuple(fc.nat(), fc.nat(), fc.option(keys), fc.option(values)), { maxLength: 4 }),
    )
    .map(([original, changes]) => {
      const holders = [];
      const body = JSON.parse(JSON.stringify(original), (_, value) => {
        if (typeof value === 'object' && value !== null && !Array.isArray(value)) holders.push(value);
        return value;
      });
      for (const [which, position, added, value] of changes) {
        const holder = holders[which % holders.length];
        const names = Object.keys(holder);
        holder[added ?? names[position % names.length] ?? 'id'] = value ?? undefined;
      }
      return JSON.parse(JSON.stringify(body));
    });

export const damaged = damage(bodies, key, stray);

export const method = oneOf('SendMessage GetTask ListTasks GetAgentCard PushNotification');
export const line = fc
  .tuple(
    oneOf('GET POST POST'),
    fc.string({ unit: oneOf('/a /v1 /tasks /t%2F /message:send :cancel /card /'), maxLength: 3 }),
  )
  .map((words) => words.join(' '));
export const headers = fc.record(
  { 'a2a-version': oneOf('1.0 0.3'), 'x-a2a-notification-token': oneOf('t') },
  { requiredKeys: [] },
);

/** A stream, in chunks that end anywhere. */
export const chunks = fc
  .tuple(
    fc.string({
      unit: fc.constantFrom('data:', 'data: ', 'event: ', 'a', 'é', '京', ':', '\n', '\n\n', '\r', '\r\n'),
      maxLength: 20,
      size: 'max',
    }),
    fc.integer({ min: 1, max: 9 }),
  )
  .map(([text, size]) => {
    const bytes = [...Buffer.from(text)];
    return Array.from({ length: Math.ceil(bytes.length / size) }, (_, n) => bytes.slice(n * size, (n + 1) * size));
  });
