import { Compass, TriangleAlert } from 'lucide-react';
import { Link, useRouteError } from 'react-router';
import { Notice } from '../ui/notice';

export function NotFoundPage() {
  return (
    <Notice icon={Compass} title="There is no such page">
      <Link className="link" to="/">
        Go to the overview
      </Link>
    </Notice>
  );
}

export function CrashPage() {
  const error = useRouteError();
  return (
    <Notice icon={TriangleAlert} title="This page could not be drawn">
      <code>{String(error)}</code>
      <p>If a2ascope was upgraded while this tab was open, reloading fixes it.</p>
      <button type="button" className="button" onClick={() => location.reload()}>
        Reload
      </button>
    </Notice>
  );
}
