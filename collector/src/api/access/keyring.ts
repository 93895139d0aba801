/** The collector's tokens, and the cookies that stand for them. */

import { createHash, createHmac, randomBytes, timingSafeEqual } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { ROLES, type Role } from '../schemas/session.js';

/** A role has several while one is being rotated. */
export type Tokens = Record<Role, string[]>;

export interface Key {
  roles: Role[];
  /** Says which token it is, and nothing of its text: `admin token 2`. */
  label: string;
  digest: Buffer;
}

export const SESSION_MS = 7 * 86_400_000;

const digestOf = (text: string): Buffer => createHash('sha256').update(text).digest();
const signatureOf = (key: Key, claim: string): string =>
  createHmac('sha256', key.digest).update(claim).digest('base64url');

export class Keyring {
  #keys: Key[] = [];
  readonly #closedSessions = new LRUCache<string, true>({ max: 10_000 });

  get isEmpty(): boolean {
    return this.#keys.length === 0;
  }

  replace(tokens: Tokens): void {
    const keys = new Map<string, Key>();
    for (const role of ROLES) {
      for (const [index, token] of tokens[role].entries()) {
        // An admin has to see what it changes.
        const granted: Role[] = role === 'admin' ? ['read', 'admin'] : [role];
        const roles = [...new Set([...(keys.get(token)?.roles ?? []), ...granted])];
        keys.set(token, { roles, label: `${role} token ${index + 1}`, digest: digestOf(token) });
      }
    }
    this.#keys = [...keys.values()];
  }

  /** Digests of one length are compared, all of them, so the time taken says nothing of any token. */
  findByToken(token: string): Key | undefined {
    const digest = digestOf(token);
    return this.#keys.filter((key) => timingSafeEqual(key.digest, digest))[0];
  }

  /** It is signed with its token, so it outlasts a restart and ends when that token is withdrawn. */
  openSession(key: Key, nowMs: number): string {
    const claim = `${nowMs + SESSION_MS}.${randomBytes(16).toString('base64url')}`;
    return `${claim}.${signatureOf(key, claim)}`;
  }

  findBySession(session: string, nowMs: number): Key | undefined {
    const [expiresMs, nonce, signature = '', ...rest] = session.split('.');
    if (rest.length > 0 || !(Number(expiresMs) > nowMs) || this.#closedSessions.has(session)) return undefined;
    const digest = digestOf(signature);
    return this.#keys.filter((key) => timingSafeEqual(digestOf(signatureOf(key, `${expiresMs}.${nonce}`)), digest))[0];
  }

  closeSession(session: string): void {
    this.#closedSessions.set(session, true);
  }
}
