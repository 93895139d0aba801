/** The only way from a value to SQL. ClickHouse 18 has no bound parameters. */

export class Sql {
  /** Never made from what a user or an agent said. */
  constructor(readonly text: string) {}
}

export type Literal = string | number | bigint | boolean;

/** A value becomes a literal, and a piece of SQL stays as it is. */
export function sql(pieces: TemplateStringsArray, ...values: (Literal | Sql)[]): Sql {
  return new Sql(pieces.reduce((text, piece, index) => text + write(values[index - 1] as Literal | Sql) + piece));
}

function write(value: Literal | Sql): string {
  if (value instanceof Sql) return value.text;
  if (typeof value === 'string') return `'${wellFormed(value).replace(/[^\w ]+/g, inHex)}'`;
  if (typeof value === 'boolean') return value ? '1' : '0';
  if (typeof value !== 'bigint' && !Number.isFinite(value)) throw new RangeError(`${value} has no form in SQL`);
  // After a minus sign, another would begin a comment.
  return value < 0 ? `(${value})` : String(value);
}

const inHex = (text: string): string => Buffer.from(text).toString('hex').replace(/../g, '\\x$&');

/** Half of a surrogate pair has no UTF-8, so a column holds U+FFFD for it. Inside JSON it is kept, as an escape. */
export function wellFormed(text: string): string {
  return text.replace(/\p{Surrogate}/gu, '\ufffd');
}

export const NAME = /^[A-Za-z_][\w-]*$/;

/** Of a database, a cluster, a table or a column. */
export function name(text: string): Sql {
  if (!NAME.test(text)) throw new RangeError('A name may have only letters, digits, _ and -');
  return new Sql(`\`${text}\``);
}

export function list(values: Iterable<Literal | Sql>, separator = sql`, `): Sql {
  return new Sql(Array.from(values, write).join(separator.text));
}

export function isIn(column: Sql, values: Iterable<Literal>): Sql;
export function isIn<Item>(column: Sql, items: Iterable<Item>, toValue: (item: Item) => Literal): Sql;
export function isIn<Item>(column: Sql, items: Iterable<Item>, toValue = (item: Item) => item as Literal): Sql {
  const distinct = new Set(Array.from(items, toValue));
  return distinct.size === 0 ? sql`0` : sql`${column} IN (${list(distinct)})`;
}

/** Leaves out the conditions that do not apply. */
export function all(...conditions: (Sql | false | undefined)[]): Sql {
  const present = conditions.flatMap((condition) => (condition ? sql`(${condition})` : []));
  return present.length === 0 ? sql`1` : list(present, sql` AND `);
}

export function any(conditions: Sql[]): Sql {
  return conditions.length === 0
    ? sql`0`
    : sql`(${list(
        conditions.map((one) => sql`(${one})`),
        sql` OR `,
      )})`;
}

/** For a column of integers. Fractions are not read back exactly, so they are kept in JSON alone. */
export function whole(number: number): number {
  return Math.floor(Math.min(Math.max(number, -Number.MAX_SAFE_INTEGER), Number.MAX_SAFE_INTEGER));
}

export const micros = (ms: number): number => whole(Math.round(ms * 1000));
