import { UserRound } from 'lucide-react';
import type { CSSProperties } from 'react';
import './agent-name.css';

/** Clear of red, which means failure. */
const HUES = [55, 90, 135, 170, 200, 235, 265, 295, 330];

/** Gives an element `--agent`: a colour that follows from the name alone, so that it is the same on every page. */
export function agentColor(name: string | null): CSSProperties {
  if (name === null) return { '--agent': 'var(--text-faint)' } as CSSProperties;
  let hash = 0;
  for (const character of name) hash = (hash * 123 + (character.codePointAt(0) ?? 0)) % 1_000_003;
  const hue = HUES[hash % HUES.length];
  return { '--agent': `light-dark(oklch(0.52 0.13 ${hue}), oklch(0.78 0.11 ${hue}))` } as CSSProperties;
}

export function Avatar({ name }: { name: string | null }) {
  // The initial is drawn by CSS, which keeps it out of copied text.
  const initial = name?.match(/[\p{L}\p{N}]/u)?.[0].toUpperCase();
  return (
    <span className="avatar" style={agentColor(name)} data-initial={initial} aria-hidden="true">
      {name === null && <UserRound />}
    </span>
  );
}

export function AgentName({ name, unnamed = 'Unknown caller' }: { name: string | null; unnamed?: string }) {
  return (
    <span className="agent-name" title={name ?? undefined}>
      <Avatar name={name} />
      <bdi className="truncate">{name ?? unnamed}</bdi>
    </span>
  );
}

const NAMES_SHOWN = 3;
/** Three longer names than this would each be cut to a few letters. */
const ROOM_IN_CHARACTERS = 21;

export function AgentNames({ names }: { names: string[] }) {
  const fit = names.slice(0, NAMES_SHOWN).join('').length <= ROOM_IN_CHARACTERS;
  const shown = fit ? NAMES_SHOWN : NAMES_SHOWN - 1;
  const rest = names.slice(shown);
  return (
    <span className="agent-names">
      {names.slice(0, shown).map((name) => (
        <AgentName key={name} name={name} />
      ))}
      {rest.length > 0 && (
        <span className="faint" title={rest.join(', ')}>
          +{rest.length}
        </span>
      )}
    </span>
  );
}
