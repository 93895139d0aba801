import { Lightbulb } from 'lucide-react';
import type { Moment } from '../../../collector/src/story/moments';
import type { Note } from '../api/types';
import './fault.css';

/** A call's notes show at its request, and those of folded calls once for the fold. */
export function notesOf({ kind, call, folded }: Moment): Note[] {
  if (kind === 'request') return call?.notes ?? [];
  return [...new Map(folded.flatMap(({ notes }) => notes).map((note) => [note.summary, note])).values()];
}

export function Notes({ notes }: { notes: Note[] }) {
  return notes.map(({ summary, fix }) => (
    <div key={summary} className="call-note" role="note">
      <Lightbulb />
      <p>
        {summary} <span className="faint">{fix}</span>
      </p>
    </div>
  ));
}
