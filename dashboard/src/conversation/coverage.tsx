import { Info } from 'lucide-react';
import type { Conversation } from '../api/types';
import './coverage.css';

const SOURCES = { opentelemetry: 'ordinary OpenTelemetry', proxy: 'a proxy' };
const names = new Intl.ListFormat('en');

/** Says which agents report without the SDK, and on request what that leaves out. */
export function CoverageNotes({ coverage }: Pick<Conversation, 'coverage'>) {
  return Object.entries(SOURCES).map(([source, label]) => {
    const own = coverage.filter((one) => one.source === source);
    if (own.length === 0) return null;
    return (
      <details key={source} className="coverage">
        <summary>
          <Info />
          <span className="truncate">
            <bdi>{names.format(own.map(({ agent }) => agent))}</bdi> {own.length === 1 ? 'is' : 'are'} seen only through{' '}
            {label}.
          </span>
          <span className="link">What the SDK would add</span>
        </summary>
        <p>{own[0]?.note}</p>
      </details>
    );
  });
}
