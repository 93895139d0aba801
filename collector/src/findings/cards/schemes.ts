import { field, objectField, stringField } from '#sdk/wire/json';

/** A way to authenticate that a card offers. */
export type Scheme =
  | { kind: 'authorization' /** In lower case: `bearer`, `basic`. */; scheme: string }
  | { kind: 'header' | 'query' | 'cookie'; name: string }
  | { kind: 'mutual-tls' };

const MAX_SCHEMES = 8;
const WORD = /^[\w.-]{1,64}$/;

/** 0.3 tells its schemes apart by `type`, and 1.0 by a wrapper's name. */
export function schemesOf(card: unknown): Scheme[] {
  return Object.values(objectField(card, 'securitySchemes') ?? {})
    .slice(0, MAX_SCHEMES)
    .flatMap((entry) => readScheme(entry) ?? []);
}

function readScheme(entry: unknown): Scheme | undefined {
  const as = (type: string, wrapper: string): unknown =>
    field(entry, 'type') === type ? entry : field(entry, `${wrapper}SecurityScheme`);
  if (as('mutualTLS', 'mtls')) return { kind: 'mutual-tls' };
  if (as('oauth2', 'oauth2') || as('openIdConnect', 'openIdConnect'))
    return { kind: 'authorization', scheme: 'bearer' };
  const scheme = stringField(as('http', 'httpAuth'), 'scheme');
  if (scheme && WORD.test(scheme)) return { kind: 'authorization', scheme: scheme.toLowerCase() };
  const key = as('apiKey', 'apiKey');
  const [kind, name = ''] = [stringField(key, 'in') ?? stringField(key, 'location'), stringField(key, 'name')];
  return (kind === 'header' || kind === 'query' || kind === 'cookie') && WORD.test(name) ? { kind, name } : undefined;
}

export function describeScheme(scheme: Scheme): string {
  if (scheme.kind === 'mutual-tls') return 'a client certificate';
  if (scheme.kind === 'authorization') {
    return `a ${scheme.scheme.charAt(0).toUpperCase()}${scheme.scheme.slice(1)} credential`;
  }
  return `a key in the ${scheme.name} ${scheme.kind === 'query' ? 'query parameter' : scheme.kind}`;
}
