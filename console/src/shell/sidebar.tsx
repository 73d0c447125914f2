import { ChevronsUpDown, Keyboard, LogOut, Menu as MenuIcon, Search, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link, useLocation } from 'react-router';
import { type Page, request, useMe, useRead } from '../api/index.js';
import { MOD } from '../browser/index.js';
import { ScopeSwitch, useScope } from '../scope/index.js';
import { IconButton, Menu, toastError } from '../ui/index.js';
import { sentence } from '../wording/index.js';
import logo from './logo.svg';
import { PLACES } from './places.js';
import { THEME_CHOICES } from './theme.js';

const MOST_COUNTED = 99;

export function Sidebar({ onOpen }: { onOpen(overlay: 'palette' | 'shortcuts'): void }): ReactNode {
  const me = useMe();
  const scope = useScope();
  const { pathname } = useLocation();
  const [expanded, setExpanded] = useState(false);
  const waiting = new Map<string, Page<unknown> | undefined>([
    ['/review', useRead('GET /runs', { ...scope, review: 'pending', content: false, limit: MOST_COUNTED }).data],
    ['/releases', useRead('GET /release-requests', { state: 'open', limit: MOST_COUNTED }).data],
  ]);

  return (
    <aside className="sidebar" data-expanded={expanded} aria-label="Cuecard">
      <div className="brand">
        <img src={logo} alt="" width={22} height={22} />
        Cuecard
        <IconButton
          label="Menu"
          icon={expanded ? X : MenuIcon}
          aria-expanded={expanded}
          onClick={() => setExpanded(!expanded)}
        />
      </div>
      <button type="button" className="jump" onClick={() => onOpen('palette')}>
        <Search />
        Jump to…
        <kbd>{MOD} K</kbd>
      </button>
      <nav aria-label="Main">
        {PLACES.map(({ label, to, also = to, icon: Icon }) => {
          const queue = waiting.get(to);
          const current = pathname === to || pathname.startsWith(also);
          return (
            <Link key={to} to={to} aria-current={current ? 'page' : undefined} onClick={() => setExpanded(false)}>
              <Icon />
              {label}
              {queue && queue.items.length > 0 && (
                <span className="tally">
                  {queue.items.length}
                  {queue.next && '+'}
                </span>
              )}
            </Link>
          );
        })}
      </nav>
      <ScopeSwitch />
      <Menu
        trigger={
          <button type="button" className="account">
            <span className="avatar">{[...me.name][0]}</span>
            <span className="grow clip">
              {me.name}
              <small>{sentence(me.role)}</small>
            </span>
            <ChevronsUpDown />
          </button>
        }
        items={[
          ...THEME_CHOICES,
          { label: 'Keyboard shortcuts', icon: Keyboard, run: () => onOpen('shortcuts') },
          { label: 'Sign out', icon: LogOut, run: signOut },
        ]}
      />
    </aside>
  );
}

/** Loading the page anew leaves nothing of the session in memory. */
function signOut(): void {
  request('POST /session/end', {}).then(() => {
    sessionStorage.clear();
    location.assign('/');
  }, toastError);
}
