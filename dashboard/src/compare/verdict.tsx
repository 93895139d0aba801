import { Equal, Split } from 'lucide-react';
import { describeParting } from '../../../collector/src/format/differences';
import type { Diff } from '../api/types';

export function Verdict({ diff }: { diff: Diff }) {
  const { same, firstDifference: first, firstOutcomeDifference: outcome } = diff;
  const Icon = same ? Equal : Split;
  return (
    <section className="verdict" data-tone={same ? 'good' : 'warn'} aria-label="Verdict">
      <Icon className="verdict-icon" />
      <div>
        <h2>{same ? 'They are the same' : first ? 'Where they first part' : 'Their calls are the same'}</h2>
        {first && <p>{describeParting(diff, first)}.</p>}
        {outcome && (outcome.row !== first?.row || outcome.change !== first.change) && (
          <p>Leaving text aside: {describeParting(diff, outcome)}.</p>
        )}
        {!first && (
          <p>{same ? 'Nothing differs, other than ids, time and tokens.' : 'Only their findings or status differ.'}</p>
        )}
      </div>
    </section>
  );
}
