/** a2ascope.yaml, read so that every complaint can name the file, the line and the key. */

import { existsSync, readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { type Document, isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from 'yaml';
import { suggest } from '../model/suggest.js';
import { decodeText } from '../model/text.js';

/** A mistake of the user's, which is printed without a stack. */
export class UsageError extends Error {}

export class Configuration {
  readonly path: string;
  readonly root: Entry;
  readonly document: Document;
  readonly environment: NodeJS.ProcessEnv;
  readonly #lines = new LineCounter();

  /** A file that was not named may be missing. */
  static read(named: string | undefined, folder: string, environment: NodeJS.ProcessEnv): Configuration {
    const path = resolve(folder, named ?? 'a2ascope.yaml');
    return new Configuration(path, named === undefined && !existsSync(path) ? '' : readText(path), environment);
  }

  constructor(path: string, text: string, environment: NodeJS.ProcessEnv) {
    this.environment = environment;
    this.path = path;
    this.document = parseDocument(text, { lineCounter: this.#lines, prettyErrors: false });
    const [error] = this.document.errors;
    if (error) throw new UsageError(`${this.at(error.pos[0])}: ${error.message}`);
    this.root = new Entry(this, this.document.contents, '', 0);
  }

  /** What a relative path in the file starts from. */
  get folder(): string {
    return dirname(this.path);
  }

  at(offset: number): string {
    return `${this.path}:${this.#lines.linePos(offset).line}`;
  }
}

/** A place in the file, which may hold nothing. */
export class Entry {
  readonly #file: Configuration;
  readonly #node: unknown;
  readonly #path: string;
  readonly #offset: number;

  constructor(file: Configuration, node: unknown, path: string, offset: number) {
    const resolved = isAlias(node) ? node.resolve(file.document) : node;
    this.#file = file;
    this.#node = isScalar(resolved) && resolved.value === null ? undefined : (resolved ?? undefined);
    this.#path = path;
    this.#offset = offset;
  }

  get where(): string {
    return `${this.#file.at(this.#offset)}: ${this.#path}`.trimEnd();
  }

  get exists(): boolean {
    return this.#node !== undefined;
  }

  fail(complaint: string): never {
    throw new UsageError(`${this.where} ${complaint}`);
  }

  /** The keys that are there. Any but those in `known` is a mistake. */
  fields<Key extends string>(known: readonly Key[]): [Key, Entry][] {
    const fields = this.#pairs();
    for (const [key, entry] of fields) {
      if (!known.includes(key as Key))
        entry.fail(`is not a key here. ${key.includes(':') ? 'Put a space after the colon' : suggest(key, known)}`);
    }
    return fields as [Key, Entry][];
  }

  get(key: string): Entry {
    const found = this.#pairs().find(([name]) => name === key);
    return found?.[1] ?? new Entry(this.#file, undefined, this.#below(key), this.#offset);
  }

  /** One value counts as a list of one. */
  items(): Entry[] {
    if (!isSeq(this.#node)) return this.#node === undefined ? [] : [this];
    return this.#node.items.map(
      (item, index) => new Entry(this.#file, item, `${this.#path}[${index}]`, offsetOf(item)),
    );
  }

  /** As it was written, with each `${NAME}` taken from the environment. */
  text(expected: string): string {
    if (!isScalar(this.#node)) return this.fail(`must be ${expected}`);
    const { value, source } = this.#node;
    // A key that is all digits must not pass through a number.
    const written = typeof value === 'number' ? (source ?? String(value)) : String(value);
    return written.replace(
      /\$\{(\w+)\}/g,
      (_, name: string) =>
        this.#file.environment[name] || this.fail(`needs the environment variable ${name}, which is not set`),
    );
  }

  parse<Value>(expected: string, parse: (text: string) => Value | undefined): Value {
    const text = this.text(expected);
    return parse(text) ?? this.fail(`must be ${expected}, not ${JSON.stringify(text)}`);
  }

  oneOf<Choice extends string>(choices: readonly Choice[], noun: string): Choice {
    const text = this.text(noun);
    return choices.includes(text as Choice)
      ? (text as Choice)
      : this.fail(`must be ${noun}, not ${JSON.stringify(text)}. ${suggest(text, choices)}`);
  }

  #pairs(): [string, Entry][] {
    if (this.#node === undefined) return [];
    if (!isMap(this.#node)) return this.fail('expected keys and values');
    return this.#node.items.map(({ key, value }) => [
      String(key),
      new Entry(this.#file, value, this.#below(String(key)), offsetOf(key)),
    ]);
  }

  #below(key: string): string {
    // Without a space after its colon, a secret is part of its key.
    const shown = key.replace(/[^\w-].*$/s, '…');
    return this.#path ? `${this.#path}.${shown}` : shown;
  }
}

function offsetOf(node: unknown): number {
  return (isNode(node) && node.range?.[0]) || 0;
}

function readText(path: string): string {
  try {
    // The parser ends no line at a lone CR, so a comment at the top would hide the whole file.
    return decodeText(readFileSync(path)).replace(/\r(?!\n)/g, '\n');
  } catch (error) {
    throw new UsageError(`Cannot read ${path}: ${(error as NodeJS.ErrnoException).code}`);
  }
}
