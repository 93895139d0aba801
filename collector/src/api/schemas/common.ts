import { type Static, type TSchema, Type } from 'typebox';

export const Nullable = <Schema extends TSchema>(schema: Schema) => Type.Union([schema, Type.Null()]);

export const Time = Type.String({ format: 'date-time' });

export const Attributes = Type.Record(Type.String(), Type.Unknown());

export const Counts = Type.Record(Type.String(), Type.Integer());

export const Page = <Item extends TSchema>(item: Item) =>
  Type.Object({
    items: Type.Array(item),
    next: Nullable(Type.String({ description: 'The `cursor` of the next page; null on the last' })),
  });

export interface Page<Item> {
  items: Item[];
  next: string | null;
}

export const pageQuery = {
  limit: Type.Optional(Type.Integer({ minimum: 1, maximum: 1000, default: 50 })),
  cursor: Type.Optional(Type.String({ maxLength: 2000 })),
};

export const rangeQuery = {
  from: Type.Optional(Time),
  to: Type.Optional(Time),
};

export const durationQuery = {
  minDurationMs: Type.Optional(Type.Number({ minimum: 0 })),
  maxDurationMs: Type.Optional(Type.Number({ minimum: 0 })),
};

export const OpeningQuery = Type.Object({
  opening: Type.Optional(
    Type.Boolean({ description: 'Of a long conversation, only the start, which is quick to read' }),
  ),
});

export const partial = Type.Optional(
  Type.Boolean({
    description: 'True when `opening` left something out. Totals and states are then of the start alone',
  }),
);

export const Problem = Type.Object({ statusCode: Type.Integer(), error: Type.String(), message: Type.String() });
export type Problem = Static<typeof Problem>;
