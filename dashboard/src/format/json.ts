export interface Token {
  kind: 'key' | 'string' | 'literal' | 'plain';
  text: string;
}

const LEXEME = /"[^"\\]*(?:\\.[^"\\]*)*"|[{[]\s*[}\]]|[{}[\],:]|[^\s{}[\],:"]+/g;

/** Deeper levels are not indented further, so that the output stays in proportion to the input. */
const MAX_INDENT = 24;

/**
 * Indents JSON text and labels its pieces; null if it is not JSON. It works on the text because parsing would round
 * large numbers and drop repeated keys, which may be the very fault that the reader is looking for.
 */
export function layOutJson(source: string): Token[] | null {
  try {
    JSON.parse(source);
  } catch {
    return null;
  }
  const lexemes = source.match(LEXEME) ?? [];
  let depth = 0;
  const newline = () => `\n${'  '.repeat(Math.min(depth, MAX_INDENT))}`;

  return lexemes.map((text, index): Token => {
    if (text === '{' || text === '[') {
      depth++;
      return { kind: 'plain', text: text + newline() };
    }
    if (text === '}' || text === ']') {
      depth--;
      return { kind: 'plain', text: newline() + text };
    }
    if (text === ',') return { kind: 'plain', text: `,${newline()}` };
    if (text === ':') return { kind: 'plain', text: ': ' };
    if (text.startsWith('"')) return { kind: lexemes[index + 1] === ':' ? 'key' : 'string', text };
    return { kind: /^[{[]/.test(text) ? 'plain' : 'literal', text };
  });
}

/** An attribute or log body as text. */
export function textOf(value: unknown): string {
  return typeof value === 'string' ? value : (JSON.stringify(value) ?? '');
}
