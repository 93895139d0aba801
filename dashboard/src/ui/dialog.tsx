import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { Dialog as AriaDialog, Heading, Modal, ModalOverlay } from 'react-aria-components';
import './controls.css';
import './dialog.css';

interface DialogProps {
  title: string;
  /** Without a header or padding. */
  bare?: boolean;
  onClose(): void;
  children: ReactNode;
}

/** Modal for as long as it is drawn. It keeps the keyboard's focus, and gives it back. */
export function Dialog({ title, bare, onClose, children }: DialogProps) {
  return (
    <ModalOverlay className="dialog-backdrop" isOpen isDismissable onOpenChange={onClose}>
      <Modal className="dialog-frame">
        <AriaDialog className={bare ? 'dialog-bare' : 'dialog'} aria-label={title}>
          {!bare && (
            <div className="dialog-header">
              <Heading slot="title" className="dialog-title">
                {title}
              </Heading>
              <button type="button" className="icon-button" aria-label="Close" onClick={onClose}>
                <X />
              </button>
            </div>
          )}
          {children}
        </AriaDialog>
      </Modal>
    </ModalOverlay>
  );
}
