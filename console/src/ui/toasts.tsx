import { Toast } from '@base-ui/react/toast';
import { CircleAlert, CircleCheck } from 'lucide-react';
import type { ReactNode } from 'react';

const manager = Toast.createToastManager();

/** Says that something is done, with a way to undo it if there is one. */
export function toast(title: string, undo?: () => void): void {
  const onClick = (): void => {
    undo?.();
    manager.close(id);
  };
  const id = manager.add({ title, timeout: undo ? 12_000 : 5000, actionProps: undo && { children: 'Undo', onClick } });
}

export function toastError(error: Error): void {
  manager.add({ title: error.message, type: 'error', timeout: 12_000 });
}

export function Toasts(): ReactNode {
  return (
    <Toast.Provider toastManager={manager}>
      <Toast.Viewport className="toasts">
        <ToastList />
      </Toast.Viewport>
    </Toast.Provider>
  );
}

function ToastList(): ReactNode {
  return Toast.useToastManager().toasts.map((item) => (
    <Toast.Root key={item.id} toast={item} className="toast" data-tone={item.type === 'error' ? 'bad' : 'good'}>
      {item.type === 'error' ? <CircleAlert /> : <CircleCheck />}
      <Toast.Title render={<p />} />
      <Toast.Action className="button plain" />
    </Toast.Root>
  ));
}
