import { Download, GitCompareArrows, RotateCcw, Upload } from 'lucide-react';
import { lazy, Suspense } from 'react';
import { Link } from 'react-router';
import { apiUrl, type Params } from '../api/client';
import type { Conversation, CsvList } from '../api/types';
import { boundsOf, type TimeRange } from '../format/time-range';
import { paths } from '../shell/paths';
import { useUrlState } from '../ui/url-state';

const ExportDialog = lazy(() => import('./export-dialog'));
const ImportDialog = lazy(() => import('./import-dialog'));
const ReplayDialog = lazy(() => import('./replay-dialog'));

function useDialog() {
  const [search, update] = useUrlState();
  return {
    shown: search.get('dialog'),
    show: (dialog: string) => update({ dialog }, { replace: true }),
    close: () => update({ dialog: null }, { replace: true }),
  };
}

export function ShareButtons({ conversation }: { conversation: Conversation }) {
  const { shown, show, close } = useDialog();
  const { id, replayOf } = conversation;
  return (
    <>
      <Link className="button" to={paths.compare({ a: replayOf ?? id, b: replayOf ? id : undefined })}>
        <GitCompareArrows />
        Compare
      </Link>
      <button type="button" className="button" aria-haspopup="dialog" onClick={() => show('replay')}>
        <RotateCcw />
        Replay
      </button>
      <button type="button" className="button" aria-haspopup="dialog" onClick={() => show('export')}>
        <Download />
        Export
      </button>
      <Suspense>
        {shown === 'replay' && <ReplayDialog conversation={conversation} onClose={close} />}
        {shown === 'export' && <ExportDialog conversation={conversation} onClose={close} />}
      </Suspense>
    </>
  );
}

export function ImportButton() {
  const { shown, show, close } = useDialog();
  return (
    <>
      <button type="button" className="button" aria-haspopup="dialog" onClick={() => show('import')}>
        <Upload />
        Import
      </button>
      <Suspense>{shown === 'import' && <ImportDialog onClose={close} />}</Suspense>
    </>
  );
}

/** Every row that matches, not only this page of them. */
export function CsvLink({ list, filters, range }: { list: CsvList; filters?: Params; range: TimeRange }) {
  const params = { ...filters, ...boundsOf(range, Date.now()), cursor: null, bom: true };
  return (
    <a className="button" download title={`Download these ${list} as CSV`} href={apiUrl(`${list}.csv`, params).href}>
      <Download />
      CSV
    </a>
  );
}
