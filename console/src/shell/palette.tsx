import { keepPreviousData } from '@tanstack/react-query';
import { Command } from 'cmdk';
import { Activity, Bot, FileText, type LucideIcon, Plus, Settings, Table2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useNavigate } from 'react-router';
import { pathTo, promptPath, useRead } from '../api/index.js';
import { useSettled } from '../browser/index.js';
import { Dialog } from '../ui/index.js';
import { fullTime } from '../wording/index.js';
import { PLACES, SETTINGS_TABS } from './places.js';
import { THEME_CHOICES } from './theme.js';

interface Choice {
  label: string;
  icon: LucideIcon;
  keys?: string;
  run(): unknown;
}

const RUN_ID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;
const SHORT_ID = /^(?:run )?([\da-f]{8})$/;
const MOST_FOUND = 6;

export function Palette({ onClose }: { onClose(): void }): ReactNode {
  const navigate = useNavigate();
  const [typed, setTyped] = useState('');
  const [picked, setPicked] = useState('');
  const sought = typed.trim().toLowerCase();
  const found = useRead(
    'GET /prompts',
    { search: useSettled(sought, 80), limit: MOST_FOUND },
    { placeholderData: keepPreviousData },
  );
  const shortId = SHORT_ID.exec(sought)?.[1];
  const runs = useRead('GET /runs', { shortId, content: false }, { enabled: Boolean(shortId), refetchInterval: false });
  const agents = useRead('GET /agents', { limit: 1000 }).data?.items ?? [];

  const go = (label: string, icon: LucideIcon, to: string): Choice => ({ label, icon, run: () => navigate(to) });
  const fits = ({ label }: Choice): boolean => sought.split(/\s+/).every((word) => label.toLowerCase().includes(word));
  const groups = Object.entries<Choice[]>({
    Run: RUN_ID.test(sought)
      ? [go('Open this run', Activity, `/runs/${sought}`)]
      : (runs.data?.items ?? []).map(({ id, createdAt }) =>
          go(`Run ${shortId}, ${fullTime(createdAt)}`, Activity, `/runs/${id}`),
        ),
    Prompts: (found.data?.items ?? []).map(({ name }) => go(name, FileText, promptPath(name))).filter(fits),
    Agents: (sought ? agents : [])
      .map(({ id, name }) => go(name === id ? id : `${name} (${id})`, Bot, pathTo('/agents', { id })))
      .filter(fits)
      .slice(0, MOST_FOUND),
    'Go to': PLACES.map(({ label, icon, to, key }) => ({
      ...go(label, icon, to),
      keys: `G ${key.toUpperCase()}`,
    })).filter(fits),
    Evals: (sought ? [go('Datasets', Table2, '/evals/datasets')] : []).filter(fits),
    Settings: (sought ? SETTINGS_TABS : []).map(([label, to]) => go(`Settings: ${label}`, Settings, to)).filter(fits),
    Actions: [go('New prompt', Plus, '/?new=1'), ...THEME_CHOICES].filter(fits),
  }).filter(([, choices]) => choices.length > 0);
  const values = groups.flatMap(([heading, choices]) => choices.map(({ label }) => `${heading} ${label}`));

  return (
    <Dialog title="Jump to" size="palette" onClose={onClose}>
      <Command
        label="Jump to"
        shouldFilter={false}
        loop
        value={values.includes(picked) ? picked : values[0]}
        onValueChange={setPicked}
      >
        <Command.Input
          autoFocus
          value={typed}
          onValueChange={setTyped}
          placeholder="A prompt, an agent, a page or a run’s id"
        />
        <Command.List>
          <Command.Empty>{found.isFetching || runs.isFetching ? 'Searching…' : 'Nothing matches.'}</Command.Empty>
          {groups.map(([heading, choices]) => (
            <Command.Group key={heading} heading={heading}>
              {choices.map(({ label, icon: Icon, keys, run }) => (
                <Command.Item
                  key={label}
                  className="menu-item"
                  value={`${heading} ${label}`}
                  onSelect={() => {
                    onClose();
                    run();
                  }}
                >
                  <Icon />
                  <span className="grow clip">{label}</span>
                  {keys && <kbd>{keys}</kbd>}
                </Command.Item>
              ))}
            </Command.Group>
          ))}
        </Command.List>
      </Command>
    </Dialog>
  );
}
