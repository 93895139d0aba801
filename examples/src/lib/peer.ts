import { type Client, ClientFactory } from '@a2a-js/sdk/client';
import { requireUrl } from './listen.js';

/** The agent whose URL is in this environment variable. Its card is fetched on first use, so it may start later. */
export function peer(variable: string): () => Promise<Client> {
  return peerAt(requireUrl(variable));
}

export function peerAt(url: string): () => Promise<Client> {
  let client: Promise<Client> | undefined;
  return () => {
    client ??= new ClientFactory().createFromUrl(url).catch((error) => {
      client = undefined;
      throw error;
    });
    return client;
  };
}
