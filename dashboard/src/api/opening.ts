import type { QueryFunctionContext } from '@tanstack/react-query';
import { get } from './client';

const DRAWING_MS = 100;

/** Reads a conversation or its timeline. The first time, the start of a long one goes on screen while the rest loads. */
export const openingFirst =
  <Body extends { partial?: boolean }>(path: string) =>
  async ({ client, queryKey }: QueryFunctionContext): Promise<Body> => {
    if (client.getQueryData(queryKey) === undefined) {
      const opening = await get<Body>(path, { opening: true });
      if (!opening.partial) return opening;
      client.setQueryData(queryKey, opening);
      // Reading the whole keeps the collector busy, so the start is drawn first.
      await new Promise((resolve) => setTimeout(resolve, DRAWING_MS));
    }
    return get<Body>(path);
  };
