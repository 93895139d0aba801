/** The copy of an A2A payload that may leave the process. */

import { isObject, type JsonObject, snakeCase } from '../wire/json.js';
import type { Omission } from '../wire/model.js';
import { base64Size } from '../wire/parts.js';
import { Mark } from '../wire/telemetry.js';
import { type Allowance, copyData, copyField, copyText, sizeOf } from './copy.js';
import type { Redactor } from './redact.js';

export interface PayloadRules {
  content: boolean;
  maxPartBytes: number;
  maxBodyBytes: number;
  redactor: Redactor;
}

const keys = (names: string) => new Set(names.split(/\s+/).flatMap((name) => [name, snakeCase(name)]));

// With content off only the keys in these three sets survive, so a field that we have never heard of cannot leak.
/** Copied as they are, since calls are joined by them. */
const IDENTIFIERS = keys(`id messageId taskId contextId sessionId artifactId referenceTaskIds pushNotificationConfigId
  jsonrpc method kind type role state status timestamp tenant pageToken nextPageToken`);
const SETTINGS = keys(`final append lastChunk index blocking returnImmediately historyLength pageSize totalSize code
  includeArtifacts acceptedOutputModes extensions mediaType mimeType url scheme schemes reason domain @type`);
const CONTAINERS = keys(`params result error details message msg request update task tasks status statusUpdate
  artifactUpdate artifact artifacts history configuration config configs pushNotification pushNotificationConfig
  taskPushNotificationConfig authentication`);

const FILE_BYTES = keys('raw bytes fileWithBytes');
const FILE_LINKS = keys('url uri fileWithUri');

export const isFileKey = (key: string) => key === 'file' || FILE_BYTES.has(key) || FILE_LINKS.has(key);

export const MAX_DEPTH = 12;
const MAX_IDENTIFIER_CHARS = 512;
/** Ids and states are still copied once content has used up the body's allowance, until this is gone too. */
const RESERVE_BYTES = 16 * 1024;
/** What an object's punctuation and marks may take. */
const OBJECT_BYTES = 48;

export function copyPayload(payload: JsonObject, rules: PayloadRules): JsonObject {
  return new PayloadCopy(rules).object(payload, 0);
}

type Fields = Map<string, unknown>;

class PayloadCopy {
  readonly #rules: PayloadRules;
  #bytesLeft: number;

  constructor(rules: PayloadRules) {
    this.#rules = rules;
    this.#bytesLeft = rules.maxBodyBytes;
  }

  object(source: JsonObject, depth: number): JsonObject {
    this.#bytesLeft -= OBJECT_BYTES;
    const names = Object.keys(source);
    const fields: Fields = new Map();
    // When room runs out, what is lost should be the history, which earlier calls have shown, and never the state.
    const rank = (key: string) => (key === 'history' ? 2 : Array.isArray(source[key]) ? 1 : 0);
    for (const pass of [0, 1, 2]) {
      for (const key of names) if (rank(key) === pass) this.#field(key, source[key], fields, depth);
    }
    return inOrder(names, fields);
  }

  #field(key: string, value: unknown, fields: Fields, depth: number): void {
    if (value === undefined) return;
    if (this.#bytesLeft < -RESERVE_BYTES || depth > MAX_DEPTH) {
      fields.set(Mark.omitted, 'cut');
      return;
    }
    const holdsParts = (key === 'parts' || key === 'content') && Array.isArray(value);
    // An error's `data` is a list in 1.0, and has the reason.
    const isContainer = CONTAINERS.has(key) || (key === 'data' && Array.isArray(value) && fields.has('code'));
    if (holdsParts || (isContainer && Array.isArray(value))) {
      const copy = (entry: JsonObject) => (holdsParts ? this.#part(entry, fields) : this.object(entry, depth + 1));
      fields.set(
        key,
        this.#list(value, fields, (entry) => (isObject(entry) ? copy(entry) : this.#content(entry, fields, null))),
      );
    } else if (isContainer && isObject(value)) {
      fields.set(key, this.object(value, depth + 1));
    } else {
      this.#leaf(key, value, fields);
    }
  }

  #leaf(key: string, value: unknown, fields: Fields): void {
    const entries = Array.isArray(value) ? value : [value];
    if ((IDENTIFIERS.has(key) || SETTINGS.has(key)) && entries.every((entry) => isStructural(key, entry))) {
      const copy = (entry: unknown) => {
        const kept = typeof entry === 'string' && SETTINGS.has(key) ? this.#rules.redactor.text(entry) : entry;
        this.#bytesLeft -= key.length + (sizeOf(kept) ?? 0);
        return kept;
      };
      fields.set(key, Array.isArray(value) ? this.#list(value, fields, copy) : copy(value));
    } else if (value === null && CONTAINERS.has(key)) {
      fields.set(key, null);
    } else if (!this.#rules.content || this.#bytesLeft <= 0) {
      fields.set(Mark.omitted, this.#rules.content ? 'cut' : 'hidden');
    } else {
      fields.set(...this.#spend(fields, (allowance) => copyField(key, value, allowance, this.#rules)));
    }
  }

  #list(entries: unknown[], holder: Fields, copy: (entry: unknown) => unknown): unknown[] {
    const copies: unknown[] = [];
    for (const entry of entries) {
      // The first entry is always kept, so that a message with parts still shows that it had some.
      if (this.#bytesLeft <= 0 && copies.length > 0) {
        holder.set(Mark.omitted, 'cut');
        break;
      }
      this.#bytesLeft -= 'null,'.length;
      copies.push(copy(entry));
    }
    return copies;
  }

  #part(part: JsonObject, holder: Fields): JsonObject {
    this.#bytesLeft -= OBJECT_BYTES;
    const fields: Fields = new Map();
    // The part's mark speaks of its text or data, so a cut in its metadata is marked on its holder.
    const rest: Fields = new Map();
    for (const [key, value] of Object.entries(part)) {
      if (value === undefined || value === null) {
        if (key === 'data') fields.set(key, value);
      } else if (key === 'text' || key === 'data') {
        fields.set(key, this.#content(value, fields, key === 'text' ? '' : {}));
        if (fields.has(Mark.omitted)) fields.set(Mark.size, sizeOf(value));
      } else if (key === 'file' && isObject(value)) {
        const file: Fields = new Map();
        for (const entry of Object.entries(value)) this.#fileField(...entry, file, fields);
        fields.set(key, Object.fromEntries(file));
      } else {
        this.#fileField(key, value, rest, fields);
      }
    }
    if (this.#rules.content && rest.delete(Mark.omitted)) holder.set(Mark.omitted, 'cut');
    return inOrder(Object.keys(part), new Map([...rest, ...fields]));
  }

  /** 1.0 has a file's fields on the part itself; 0.3 has them under `file`. */
  #fileField(key: string, value: unknown, file: Fields, part: Fields): void {
    if (value === undefined || value === null || this.#bytesLeft < -RESERVE_BYTES) return;
    if (FILE_BYTES.has(key)) {
      file.set(key, '');
      part.set(Mark.size, typeof value === 'string' ? base64Size(value) : (value as Uint8Array).byteLength);
    } else if (FILE_LINKS.has(key) && typeof value === 'string') {
      const inline = /^data:[^,]{0,256},/i.exec(value)?.[0];
      if (inline) {
        const bytes = value.slice(inline.length);
        part.set(Mark.size, inline.endsWith(';base64,') ? base64Size(bytes) : bytes.length);
      }
      file.set(key, this.#content(inline ?? value, part, ''));
    } else {
      this.#leaf(key, value, file);
    }
  }

  #content(value: unknown, holder: Fields, whenHidden: unknown): unknown {
    if (!this.#rules.content) {
      holder.set(Mark.omitted, 'hidden' satisfies Omission);
      return whenHidden;
    }
    return this.#spend(holder, (allowance) =>
      typeof value === 'string'
        ? copyText(value, allowance, this.#rules.redactor)
        : copyData(value, allowance, this.#rules),
    );
  }

  #spend<T>(holder: Fields, copy: (allowance: Allowance) => T): T {
    const allowance = { bytes: Math.min(this.#rules.maxPartBytes, this.#bytesLeft), cut: false };
    const result = copy(allowance);
    this.#bytesLeft -= sizeOf([result]) ?? 0;
    if (allowance.cut) holder.set(Mark.omitted, 'cut' satisfies Omission);
    return result;
  }
}

/** An id may be any short text. A `status` or `reason` that reads as prose is content, whatever its key. */
function isStructural(key: string, value: unknown): boolean {
  if (typeof value === 'string') {
    return value.length <= MAX_IDENTIFIER_CHARS && (/(^i|_i|I)ds?$/.test(key) || /^[!-~]*$/.test(value));
  }
  return value === null || typeof value === 'number' || typeof value === 'boolean';
}

/** The fields in the order in which they were sent, then the marks. */
function inOrder(names: string[], fields: Fields): JsonObject {
  const sent = names.filter((name) => fields.has(name)).map((name) => [name, fields.get(name)]);
  return Object.fromEntries([...sent, ...fields]);
}
