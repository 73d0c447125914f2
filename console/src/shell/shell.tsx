import { type ReactNode, Suspense, useState } from 'react';
import { Outlet, useLocation, useNavigate } from 'react-router';
import { hasStatus, MeContext, useCatalogChanges, useRead } from '../api/index.js';
import { useHotkeys } from '../browser/index.js';
import { ScopeBar } from '../scope/index.js';
import { Loaded, Loading } from '../ui/index.js';
import { CrashBoundary, StaleNotice } from './failures.js';
import { Palette } from './palette.js';
import { PLACES } from './places.js';
import { ShortcutsDialog } from './shortcuts-dialog.js';
import { Sidebar } from './sidebar.js';
import { SignIn } from './sign-in.js';

/** Signing in happens in place, so a link that was followed is still there afterwards. */
export function Shell(): ReactNode {
  const me = useRead('GET /me', {}, { staleTime: Infinity });
  const [signedOut, setSignedOut] = useState(false);
  // Reading again clears the error for a moment, and the form must outlive that.
  if (!me.isFetching && signedOut !== hasStatus(me.error, 401)) setSignedOut(!signedOut);
  if (signedOut) return <SignIn />;
  if (me.data?.role === 'app') {
    return <SignIn problem="That key is for an application. The console needs an editor’s or an admin’s key." />;
  }
  return (
    <Loaded query={me}>
      {(user) => (
        <MeContext value={user}>
          <Frame />
        </MeContext>
      )}
    </Loaded>
  );
}

function Frame(): ReactNode {
  const navigate = useNavigate();
  const { pathname } = useLocation();
  const [overlay, setOverlay] = useState<'palette' | 'shortcuts'>();
  const close = (): void => setOverlay(undefined);
  useCatalogChanges();
  useHotkeys({
    'mod+k': () => setOverlay('palette'),
    '?': () => setOverlay('shortcuts'),
    ...Object.fromEntries(PLACES.map(({ key, to }) => [`g ${key}`, () => navigate(to)])),
    j: () => moveRow(1),
    k: () => moveRow(-1),
  });
  return (
    <div className="frame">
      <a className="skip button primary" href="#main">
        Skip to the page
      </a>
      <Sidebar onOpen={setOverlay} />
      <main id="main" tabIndex={-1}>
        <StaleNotice />
        <ScopeBar />
        <CrashBoundary place={pathname}>
          <Suspense fallback={<Loading />}>
            <Outlet />
          </Suspense>
        </CrashBoundary>
      </main>
      {overlay === 'palette' && <Palette onClose={close} />}
      {overlay === 'shortcuts' && <ShortcutsDialog onClose={close} />}
    </div>
  );
}

/** In a table this moves the focus. In a list beside its detail, it also shows the row. */
function moveRow(step: number): void {
  const rows = [...document.querySelectorAll<HTMLElement>('main .row-link')];
  const focused = rows.indexOf(document.activeElement as HTMLElement);
  const at = focused < 0 ? rows.findIndex((row) => row.ariaCurrent === 'true') : focused;
  const next = rows[Math.max(0, at + step)];
  next?.focus();
  if (next?.ariaCurrent) next.click();
}
