import type { ReactNode } from 'react';
import { Outlet } from 'react-router';
import { useMe } from '../api/index.js';
import { Timeline } from '../log/index.js';
import { SETTINGS_TABS } from '../shell/index.js';
import { Page, Section } from '../ui/index.js';

export function SettingsPage(): ReactNode {
  const { version, store } = useMe();
  return (
    <Page
      title="Settings"
      tabs={SETTINGS_TABS}
      actions={
        <span className="hint">
          Cuecard {version} on {store === 'postgres' ? 'Postgres' : 'SQLite'}
        </span>
      }
    >
      <div className="pad measure">
        <Outlet />
      </div>
    </Page>
  );
}

export function LogTab(): ReactNode {
  return (
    <Section title="Change log" hint="Every change to a prompt, an agent or a rollout, newest first.">
      <Timeline />
    </Section>
  );
}
