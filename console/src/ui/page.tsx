import { ChevronRight } from 'lucide-react';
import { Fragment, type ReactNode, Suspense } from 'react';
import { Link, NavLink } from 'react-router';
import { Loading } from './states.js';

type Links = readonly (readonly [label: string, to: string])[];

interface PageProps {
  title: string;
  /** The pages above this one. */
  trail?: Links;
  status?: ReactNode;
  actions?: ReactNode;
  tabs?: Links;
  children: ReactNode;
}

/** On a phone the tabs scroll, and a link may lead to one that starts out of sight. */
function showCurrentTab(tabs: HTMLElement | null): void {
  tabs?.querySelector('[aria-current]')?.scrollIntoView({ block: 'nearest', inline: 'center' });
}

export function Page({ title, trail = [], status, actions, tabs, children }: PageProps): ReactNode {
  return (
    <>
      <title>{`${title} · Cuecard`}</title>
      <header className="page-head">
        <div className="page-title">
          {trail.map(([label, to]) => (
            <Fragment key={to}>
              <Link to={to}>{label}</Link>
              <ChevronRight />
            </Fragment>
          ))}
          <h1>{title}</h1>
          {status}
        </div>
        <div className="row">{actions}</div>
        {tabs && (
          <nav className="tabs" aria-label="Sections" ref={showCurrentTab}>
            {tabs.map(([label, to]) => (
              <NavLink key={to} to={to} end>
                {label}
              </NavLink>
            ))}
          </nav>
        )}
      </header>
      <div className="page-body" tabIndex={0}>
        <Suspense fallback={<Loading />}>{children}</Suspense>
      </div>
    </>
  );
}

interface SectionProps {
  title: ReactNode;
  hint?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

export function Section({ title, hint, actions, children }: SectionProps): ReactNode {
  return (
    <section className="section">
      <div className="section-head">
        <div>
          <h2>{title}</h2>
          {hint && <p className="hint">{hint}</p>}
        </div>
        {actions && <div className="row">{actions}</div>}
      </div>
      {children}
    </section>
  );
}

/** Named values. Those that are absent are left out. */
export function Facts({
  facts,
  layout = 'list',
}: {
  facts: [string, ReactNode][];
  layout?: 'list' | 'tiles' | 'inline';
}): ReactNode {
  return (
    <dl className={`facts ${layout}`}>
      {facts
        .filter(([, value]) => value != null && value !== false)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
