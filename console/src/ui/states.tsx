import { CircleAlert, CircleCheck, Info, type LucideIcon, SearchX, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { hasStatus, inConsoleWords } from '../api/index.js';
import type { Tone } from '../wording/index.js';
import { Button, LinkButton } from './button.js';

const ICONS: Record<Tone, LucideIcon> = {
  neutral: Info,
  accent: Info,
  good: CircleCheck,
  warn: TriangleAlert,
  bad: CircleAlert,
};

interface MessageProps {
  title?: string;
  children?: ReactNode;
  action?: ReactNode;
}

export function Notice({ tone = 'neutral', title, children, action }: MessageProps & { tone?: Tone }): ReactNode {
  const Icon = ICONS[tone];
  return (
    <div className="notice" data-tone={tone} role={tone === 'bad' ? 'alert' : 'status'}>
      <Icon />
      <div className="notice-text">
        {title && <strong>{title}</strong>}
        {children}
      </div>
      {action}
    </div>
  );
}

/** The server's warnings, each as a notice. */
export function Warnings({ warnings }: { warnings: readonly string[] }): ReactNode {
  return warnings.map((warning) => (
    <Notice key={warning} tone="warn">
      {inConsoleWords(warning)}
    </Notice>
  ));
}

interface EmptyProps extends MessageProps {
  icon: LucideIcon;
  /** In a card of its own, as a framed table is. */
  framed?: boolean;
}

export function Empty({ icon: Icon, title, children, action, framed }: EmptyProps): ReactNode {
  const empty = (
    <div className="empty">
      <span className="empty-icon">
        <Icon />
      </span>
      <h2>{title}</h2>
      <p>{children}</p>
      {action}
    </div>
  );
  return framed ? <div className="card">{empty}</div> : empty;
}

export function Loading(): ReactNode {
  return (
    <div className="loading" role="status" aria-label="Loading">
      {[62, 84, 48, 72].map((width) => (
        <span key={width} style={{ width: `${width}%` }} />
      ))}
    </div>
  );
}

export interface Loadable<Data> {
  data: Data | undefined;
  error: Error | null;
  refetch(): unknown;
}

/** Shows the data once there is some. Until then: that it is loading, or why it did not. */
export function Loaded<Data>({
  query,
  children,
}: {
  query: Loadable<Data>;
  children(data: Data): ReactNode;
}): ReactNode {
  if (query.data !== undefined) return children(query.data);
  if (!query.error) return <Loading />;
  if (hasStatus(query.error, 404)) {
    return (
      <Empty icon={SearchX} title="Not found" action={<LinkButton to="/">Go to the prompts</LinkButton>}>
        It may have been removed, or the link may be mistyped.
      </Empty>
    );
  }
  return (
    <Empty
      icon={CircleAlert}
      title="This could not be loaded"
      action={<Button onClick={() => query.refetch()}>Try again</Button>}
    >
      {query.error.message}
    </Empty>
  );
}
