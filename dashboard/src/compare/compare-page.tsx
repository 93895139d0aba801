import { ArrowLeftRight, SearchX } from 'lucide-react';
import { Link } from 'react-router';
import { useDiff } from '../api/sharing';
import { paths } from '../shell/paths';
import { Segments } from '../ui/controls';
import { Loaded, Notice } from '../ui/notice';
import { Page } from '../ui/page';
import { useUrlState } from '../ui/url-state';
import { CallRows } from './call-rows';
import { Chooser } from './chooser';
import { FindingRows } from './finding-rows';
import { Heads } from './heads';
import { Verdict } from './verdict';
import './compare.css';

const SHOWN = [
  { value: '', label: 'All calls' },
  { value: 'differences', label: 'Differences' },
];

export function ComparePage() {
  const [search, update] = useUrlState();
  const [a, b] = [search.get('a'), search.get('b')];
  const onlyDifferences = search.get('show') === 'differences';
  const query = useDiff(a, b);
  const parent = { label: 'Conversations', to: paths.conversations() };
  if (!a || !b) {
    return (
      <Page title="Compare" parent={parent}>
        <Chooser key={a ?? b} chosen={a ?? b} side={a ? 'b' : 'a'} />
      </Page>
    );
  }

  const actions = (
    <>
      <Segments
        label="Show"
        value={onlyDifferences ? 'differences' : ''}
        options={SHOWN}
        onChange={(show) => update({ show }, { replace: true })}
      />
      <button type="button" className="button" onClick={() => update({ a: b, b: a })}>
        <ArrowLeftRight />
        Swap
      </button>
    </>
  );
  const notFound = (
    <Notice icon={SearchX} title="One of these conversations is not here">
      <p>The original of an imported replay has to be imported too.</p>
      <Link className="button" to={paths.compare({ b })}>
        Choose another for A
      </Link>
      <Link className="button" to={paths.compare({ a })}>
        Choose another for B
      </Link>
    </Notice>
  );
  return (
    <Page title="Compare" parent={parent} actions={actions}>
      <Loaded query={query} notFound={notFound}>
        {(diff) => (
          <>
            <Heads diff={diff} />
            <Verdict diff={diff} />
            <FindingRows diff={diff} />
            <CallRows key={`${a} ${b}`} diff={diff} onlyDifferences={onlyDifferences} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
