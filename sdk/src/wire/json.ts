/** Reading JSON that may have any shape. */

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Undefined when the text is not JSON. */
export function parseJson(text: string): unknown {
  // A missing body is common, and an exception is costly.
  if (text === '') return undefined;
  try {
    return JSON.parse(text.charCodeAt(0) === 0xfeff ? text.slice(1) : text);
  } catch {
    return undefined;
  }
}

const snakeNames = new Map<string, string>();

/** `name` comes from our own code, never from a payload, which keeps the cache small. */
export function snakeCase(name: string): string {
  let snake = snakeNames.get(name);
  if (snake === undefined) {
    snake = name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
    snakeNames.set(name, snake);
  }
  return snake;
}

/** Protobuf's JSON allows each field under its camelCase or its snake_case name. */
export function field(holder: unknown, name: string): unknown {
  return isObject(holder) ? (holder[name] ?? holder[snakeCase(name)]) : undefined;
}

/** An empty string is protobuf's way to leave a field unset. */
export function asString(value: unknown): string | undefined {
  return typeof value === 'string' && value !== '' ? value : undefined;
}

export function asObject(value: unknown): JsonObject | undefined {
  return isObject(value) ? value : undefined;
}

export function stringField(holder: unknown, name: string): string | undefined {
  return asString(field(holder, name));
}

export function objectField(holder: unknown, name: string): JsonObject | undefined {
  return asObject(field(holder, name));
}

export function listField(holder: unknown, name: string): unknown[] {
  const value = field(holder, name);
  return Array.isArray(value) ? value : [];
}

/** For entry points that are handed the host's own objects, whose getters may throw. */
export function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
