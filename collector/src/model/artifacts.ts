import type { Artifact, Part } from '#sdk/wire/model';
import { flatMap, groupBy } from './collections.js';
import type { Sighting, Source } from './sightings.js';

export interface RebuiltArtifact extends Artifact {
  /** When its first chunk or snapshot was seen. */
  firstMs: number;
}

interface Version extends RebuiltArtifact {
  lastMs: number;
  /** Whether it was seen from its start, with nothing missing or left out. */
  whole: boolean;
  fromExecution: boolean;
}

/** The best version of each artifact. Sources repeat each other, so chunks are only ever joined within one source. */
export function rebuildArtifacts(sources: Source[]): RebuiltArtifact[] {
  const versions = flatMap(sources, rebuildFrom);
  return [...groupBy(versions, (version) => version.artifactId).values()].map((candidates) => {
    const { artifactId, name, parts } = candidates.reduce((best, other) => (isBetter(other, best) ? other : best));
    return {
      artifactId,
      name,
      parts,
      firstMs: candidates.reduce((ms, other) => Math.min(ms, other.firstMs), Infinity),
    };
  });
}

function isBetter(a: Version, b: Version): boolean {
  if (a.whole !== b.whole) return a.whole;
  if (a.fromExecution !== b.fromExecution) return a.fromExecution;
  return a.lastMs > b.lastMs;
}

function rebuildFrom(source: Source): Version[] {
  const versions = new Map<string, Version>();
  const fromExecution = source.from === 'execution';
  const update = ({ artifactId, name, parts }: Artifact, append: boolean, { atMs }: Sighting): void => {
    const known = versions.get(artifactId);
    const base = append ? known : undefined;
    const intact = source.whole && parts.every((part) => part.kind === 'file' || !part.omitted);
    // Some SDKs create an artifact with its first append, which only the executor's view can tell from a late start.
    const whole = intact && (base ? base.whole : !append || fromExecution);
    const version = known ?? { artifactId, name, parts: [], firstMs: atMs, lastMs: atMs, whole, fromExecution };
    version.name = name ?? version.name;
    version.parts = appendParts(base?.parts ?? [], parts);
    version.lastMs = atMs;
    version.whole = whole;
    if (!known) versions.set(artifactId, version);
  };
  for (const sighting of source.sightings) {
    const { item } = sighting;
    if (item.kind === 'artifact') update(item.artifact, item.append, sighting);
    if (item.kind === 'task') for (const artifact of item.artifacts) update(artifact, false, sighting);
  }
  return [...versions.values()];
}

/** Joins neighbouring text, since a snapshot keeps each streamed chunk as a part of its own. Changes `parts`. */
function appendParts(parts: Part[], more: Part[]): Part[] {
  for (const part of more) {
    const last = parts.at(-1);
    if (part.kind !== 'text' || last?.kind !== 'text') parts.push(part);
    else {
      const text = last.text + part.text;
      const omitted = part.omitted ?? last.omitted;
      parts[parts.length - 1] = omitted ? { kind: 'text', text, omitted } : { kind: 'text', text };
    }
  }
  return parts;
}
