import { Pin, Trash2 } from 'lucide-react';
import { useDeleteConversation, useKeeping, useSetPinned } from '../api/retention';
import { Confirm } from '../ui/confirm';
import { FormError } from '../ui/form';

export function RetentionButtons({ id }: { id: string }) {
  const pinned = useKeeping(id).data?.pinned ?? false;
  const setPinned = useSetPinned(id);
  return (
    <>
      <FormError error={setPinned.error} />
      <button
        type="button"
        className="button"
        aria-pressed={pinned}
        title={pinned ? 'It does not expire. Press to unpin it' : 'Keep it from expiring'}
        onClick={() => setPinned.mutate(!pinned)}
      >
        <Pin />
        {pinned ? 'Pinned' : 'Pin'}
      </button>
      <Confirm
        className="button"
        label={
          <>
            <Trash2 />
            Delete
          </>
        }
        question="Delete this conversation?"
        verb="Delete it"
        action={useDeleteConversation(id)}
      >
        {pinned && 'It is pinned. '}Its messages and traces are erased from search and from the collector's files, and
        cannot be brought back. Its figures, findings and alerts stay, without its words.
      </Confirm>
    </>
  );
}
