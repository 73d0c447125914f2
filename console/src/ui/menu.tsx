import { Menu as Base } from '@base-ui/react/menu';
import type { LucideIcon } from 'lucide-react';
import type { ReactElement, ReactNode } from 'react';

export interface MenuItem {
  label: string;
  icon: LucideIcon;
  run(): void;
}

export function Menu({ trigger, items }: { trigger: ReactElement; items: (MenuItem | false)[] }): ReactNode {
  return (
    <Base.Root>
      <Base.Trigger render={trigger} />
      <Base.Portal>
        <Base.Positioner sideOffset={4} align="end">
          <Base.Popup className="menu">
            {items
              .filter((item) => item !== false)
              .map(({ label, icon: Icon, run }) => (
                <Base.Item key={label} className="menu-item" onClick={run}>
                  <Icon />
                  {label}
                </Base.Item>
              ))}
          </Base.Popup>
        </Base.Positioner>
      </Base.Portal>
    </Base.Root>
  );
}
