import type { UseMutationResult } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { Dialog } from './dialog';
import { FormError } from './form';

interface ConfirmProps {
  /** What the button that asks looks like. */
  className: string;
  label: ReactNode;
  question: string;
  verb: string;
  action: UseMutationResult<unknown, Error, void>;
  onDone?(): void;
  /** What will follow. */
  children: ReactNode;
}

/** A button for what cannot be undone. */
export function Confirm({ className, label, question, verb, action, onDone, children }: ConfirmProps) {
  const [asking, setAsking] = useState(false);
  function close() {
    setAsking(false);
    action.reset();
  }
  function finish() {
    close();
    onDone?.();
  }
  return (
    <>
      <button type="button" className={className} onClick={() => setAsking(true)}>
        {label}
      </button>
      {asking && (
        <Dialog title={question} onClose={close}>
          <p>{children}</p>
          <FormError error={action.error} />
          <div className="toolbar form-actions">
            <button type="button" className="button" onClick={close}>
              Cancel
            </button>
            <button
              type="button"
              className="button button-danger"
              disabled={action.isPending}
              // The effect may remove this button, which would drop a callback given to mutate.
              onClick={() => action.mutateAsync().then(finish, () => {})}
            >
              {verb}
            </button>
          </div>
        </Dialog>
      )}
    </>
  );
}
