import { Dialog as Base } from '@base-ui/react/dialog';
import { X } from 'lucide-react';
import { type KeyboardEvent, type MouseEvent, type ReactNode, useRef } from 'react';
import { Button, IconButton } from './button.js';
import { Notice } from './states.js';

interface DialogProps {
  title: string;
  description?: ReactNode;
  size?: 'narrow' | 'wide' | 'palette';
  onClose(): void;
  children?: ReactNode;
}

/** Open for as long as it is drawn. The focus starts in its first text box, or a box marked `data-takes-focus`. */
export function Dialog({ title, description, size = 'narrow', onClose, children }: DialogProps): ReactNode {
  const popup = useRef<HTMLDivElement>(null);
  const firstInput = (): HTMLElement | null =>
    popup.current?.querySelector('input:not([type]), textarea, [data-takes-focus]') ?? popup.current;
  const clicked = useRef(false);
  // The second click of the double click that opened it was not aimed at anything in it.
  const ignoreStrayClick = (event: MouseEvent): void => {
    clicked.current ||= event.detail < 2;
    if (clicked.current) return;
    event.preventDefault();
    event.stopPropagation();
  };
  return (
    <Base.Root open onOpenChange={onClose} disablePointerDismissal={size !== 'palette'}>
      <Base.Portal>
        <Base.Backdrop className="backdrop" />
        <Base.Popup
          ref={popup}
          className={`dialog ${size}`}
          initialFocus={firstInput}
          onClickCapture={ignoreStrayClick}
        >
          <div className={size === 'palette' ? 'sr-only' : 'dialog-head'}>
            <div>
              <Base.Title>{title}</Base.Title>
              {description && <Base.Description className="muted">{description}</Base.Description>}
            </div>
            <IconButton label="Close" icon={X} onClick={onClose} />
          </div>
          {children}
        </Base.Popup>
      </Base.Portal>
    </Base.Root>
  );
}

interface FormDialogProps extends DialogProps {
  action: string;
  danger?: boolean;
  disabled?: boolean;
  /** The request that submitting makes. */
  write?: { isPending: boolean; error: Error | null };
  /** A second way to settle the matter, beside the main one. */
  alternative?: ReactNode;
  onSubmit(): void;
}

export function FormDialog({
  action,
  danger,
  disabled,
  write,
  alternative,
  onSubmit,
  children,
  ...dialog
}: FormDialogProps): ReactNode {
  const submitOnShortcut = (event: KeyboardEvent<HTMLFormElement>): void => {
    if (event.key === 'Enter' && (event.metaKey || event.ctrlKey)) event.currentTarget.requestSubmit();
  };
  return (
    <Dialog {...dialog}>
      <form
        onKeyDown={submitOnShortcut}
        onSubmit={(event) => {
          event.preventDefault();
          if (!disabled && !write?.isPending) onSubmit();
        }}
      >
        <div className="dialog-body stack">{children}</div>
        <div className="dialog-foot">
          {write?.error && <Notice tone="bad">{write.error.message}</Notice>}
          {alternative}
          <Button variant="quiet" onClick={dialog.onClose}>
            Cancel
          </Button>
          <Button type="submit" variant={danger ? 'danger' : 'primary'} disabled={disabled} busy={write?.isPending}>
            {action}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
